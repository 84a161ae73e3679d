from gitmem.cli.entry import main

main()

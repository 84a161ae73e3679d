"""The tests that cannot run under Wine, by the reason. Each is the start of a test's name."""

TESTS = {
    "Windows keeps no time of change that a program cannot set back": [
        "test_a_same_size_edit_with_its_old_time_is_noticed",
        "test_a_folder_whose_time_was_put_back",
    ],
    "it gives git or gitmem a path or a program of Linux's": [
        "test_a_work_tree_on_another_disk",
        "test_a_clone_made_with_plain_git_notices_a_rewrite_too",
        "test_a_sparse_clone_hides_and_deletes_no_page",
        "test_a_shallow_clone_syncs",
        "test_a_linked_work_tree_is_a_base",
        "test_the_very_next_commit_sees_the_change?move_a_folder_into_a_new_one",
    ],
    "gitmem finds no git there": [
        "test_a_variable_that_could_matter_must_be_the_same?PATH",
        "test_a_partial_clone_",
        "test_other_layouts_of_the_staging_area",
    ],
    "Windows cannot flush a folder": [
        "test_each_step_is_flushed_before_the_next_relies_on_it",
        "test_no_write_of_a_group_is_answered_before_all_is_flushed",
    ],
    "it is about Unix sockets": [
        "test_a_hung_or_dead_daemon_is_done_without",
        "test_the_socket_is_made_again",
    ],
    "it replaces a file that is open": [
        "test_no_write_begins_until_the_one_before_it_is_finished",
    ],
    "it needs a disk that tells letter case apart": [
        "test_a_name_that_some_disks_confuse_with_an_earlier_one",
        "test_names_that_some_disks_confuse_are_reported",
    ],
    "it needs systemd, or a name that Windows forbids": [
        "test_under_journald",
        "test_systemd_accepts_the_unit",
        "test_a_launchd_job",
        "test_printing_installs_nothing",
        "test_a_line_end_in_the_path_is_refused",
    ],
    "it needs POSIX's permissions or limits": [
        "test_a_replaced_file_keeps_who_may_read_it",
        "test_a_disk_that_takes_no_writes_is_still_read",
        "test_a_folder_that_cannot_be_listed_is_no_deletion",
        "test_a_page_whose_folder_takes_no_file_is_named_and_written_later",
    ],
}

"""Routes in the shapes that the clients of Minions, OpenClaw and Aitne use."""

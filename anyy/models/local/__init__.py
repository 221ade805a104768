"""The embedded `local` provider: mistralrs in a child process."""

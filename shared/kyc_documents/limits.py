"""The limit that intake shares with the readers. Importing this loads no image library."""

MAX_FILE_BYTES = 25 * 2**20

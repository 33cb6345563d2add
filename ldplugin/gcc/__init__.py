"""GCC's LTO streamer, in and out."""

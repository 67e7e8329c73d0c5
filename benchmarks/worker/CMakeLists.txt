add_executable(bare_pipe pipe.c)

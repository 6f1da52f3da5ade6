CTRL_C, CTRL_D, CTRL_R, CTRL_U = "\x03", "\x04", "\x12", "\x15"
TAB, BACKSPACE, UP, RIGHT = "\t", "\x7f", "\x1b[A", "\x1b[C"

// KEEP_SCALAR, in a loop's body, stops compilers from vectorising it. Where each element is loaded
// or stored by itself anyway, vectors only lengthen the build and slow short rows down.

#define KEEP_SCALAR __asm__ volatile("")

#!/bin/sh
# A test for llvm-reduce: succeeds as long as llc's code for the file differs from its IR.
gfxc check "$1" -mcpu=gfx1100 --llc "${LLC:-llc}" 2>&1 | grep -q ': differ: '

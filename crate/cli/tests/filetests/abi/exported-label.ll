; A name that others must see cannot give way.
; targets: gfx900
; refused: @.L1 cannot be a symbol
@".L1" = addrspace(1) global i32 0

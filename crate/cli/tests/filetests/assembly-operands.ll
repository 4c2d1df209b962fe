; SCC as an operand, an output through a pointer, an operand of any kind, a symbol, and dialects.
; targets: gfx900 gfx1100 gfx1201/O0 gfx1250
; run: @is_less([0, 0], 3, 4) == [1, 1]
; run: @is_less([0, 0], 4, 4) == [0, 0]
; run: @choose([5, 6], 2) == [12, 13]
; run: @choose([5, 6], 3) == [9, 9]
; run: @indirect(i32 [0]) == [12]
; has: s_mov_b32 s\d+, table@abs32@lo\s+v_mov_b32 v\d+, 4\s+s_nop 1\s
; unchecked: @spelling
@table = addrspace(1) global i32 0

define i32 @is_less(i32 %unused, i32 inreg %a, i32 inreg %b) {
  %r = call i32 asm "s_cmp_lt_u32 $1, $2", "={scc},s,s"(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @choose(i32 %x, i32 inreg %n) {
  %is.two = icmp eq i32 %n, 2
  %both = call { i32, i1 } asm "s_cselect_b32 $0, 7, 0", "=s,={scc},{scc}"(i1 %is.two)
  %step = extractvalue { i32, i1 } %both, 0
  %is.set = extractvalue { i32, i1 } %both, 1
  %sum = add i32 %x, %step
  %r = select i1 %is.set, i32 %sum, i32 9
  ret i32 %r
}

define amdgpu_kernel void @indirect(ptr addrspace(1) %p) {
  %slot = alloca i32, addrspace(5)
  %b = call i32 asm "v_mov_b32 $0, $2\0Av_mov_b32 $1, 7", "=*v,=v,v"(ptr addrspace(5) elementtype(i32) %slot, i32 5)
  %a = load i32, ptr addrspace(5) %slot
  %r = add i32 %a, %b
  store i32 %r, ptr addrspace(1) %p
  ret void
}

define void @spelling() {
  call { i32, i32 } asm sideeffect "s_mov_b32 $0, ${2:c}@abs32@lo\0Av_mov_b32 $1, $3\0A$(s_nop 1$|nop$)", "=s,=v,i,X"(ptr addrspace(1) @table, i32 4)
  ret void
}

; One dword of each wide load lives on. Left where they were loaded, those would leave no room for the next load.
; targets: gfx900 gfx1100
; has: s_load_(dwordx16|b512)
; lacks: v_writelane
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %table) {
  %at0 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 0
  %row0 = load <16 x i32>, ptr addrspace(4) %at0
  %kept0 = extractelement <16 x i32> %row0, i32 15
  store volatile <16 x i32> %row0, ptr addrspace(1) %out
  %at1 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 1
  %row1 = load <16 x i32>, ptr addrspace(4) %at1
  %kept1 = extractelement <16 x i32> %row1, i32 15
  store volatile <16 x i32> %row1, ptr addrspace(1) %out
  %at2 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 2
  %row2 = load <16 x i32>, ptr addrspace(4) %at2
  %kept2 = extractelement <16 x i32> %row2, i32 15
  store volatile <16 x i32> %row2, ptr addrspace(1) %out
  %at3 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 3
  %row3 = load <16 x i32>, ptr addrspace(4) %at3
  %kept3 = extractelement <16 x i32> %row3, i32 15
  store volatile <16 x i32> %row3, ptr addrspace(1) %out
  %at4 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 4
  %row4 = load <16 x i32>, ptr addrspace(4) %at4
  %kept4 = extractelement <16 x i32> %row4, i32 15
  store volatile <16 x i32> %row4, ptr addrspace(1) %out
  %at5 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 5
  %row5 = load <16 x i32>, ptr addrspace(4) %at5
  %kept5 = extractelement <16 x i32> %row5, i32 15
  store volatile <16 x i32> %row5, ptr addrspace(1) %out
  %at6 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 6
  %row6 = load <16 x i32>, ptr addrspace(4) %at6
  %kept6 = extractelement <16 x i32> %row6, i32 15
  store volatile <16 x i32> %row6, ptr addrspace(1) %out
  %at7 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 7
  %row7 = load <16 x i32>, ptr addrspace(4) %at7
  %kept7 = extractelement <16 x i32> %row7, i32 15
  store volatile <16 x i32> %row7, ptr addrspace(1) %out
  %at8 = getelementptr <16 x i32>, ptr addrspace(4) %table, i32 8
  %row8 = load <16 x i32>, ptr addrspace(4) %at8
  %kept8 = extractelement <16 x i32> %row8, i32 15
  store volatile <16 x i32> %row8, ptr addrspace(1) %out
  %long = load volatile <32 x i32>, ptr addrspace(1) %out
  %square = mul <32 x i32> %long, %long
  %cube = mul <32 x i32> %square, %long
  store volatile <32 x i32> %cube, ptr addrspace(1) %out
  %sum0 = extractelement <32 x i32> %cube, i32 0
  %sum1 = mul i32 %sum0, %kept0
  %sum2 = mul i32 %sum1, %kept1
  %sum3 = mul i32 %sum2, %kept2
  %sum4 = mul i32 %sum3, %kept3
  %sum5 = mul i32 %sum4, %kept4
  %sum6 = mul i32 %sum5, %kept5
  %sum7 = mul i32 %sum6, %kept6
  %sum8 = mul i32 %sum7, %kept7
  %sum9 = mul i32 %sum8, %kept8
  store volatile i32 %sum9, ptr addrspace(1) %out
  ret void
}

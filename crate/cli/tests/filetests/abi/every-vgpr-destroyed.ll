; The return address must be kept in a VGPR's lanes, and none outlives both the call and the assembly.
; targets: gfx900 gfx1250
; refused: destroy every one
declare void @elsewhere()

define void @caller() {
  call void @elsewhere()
  call void asm sideeffect "", "~{v[0:31]},~{v[32:63]},~{v[64:95]},~{v[96:127]},~{v[128:159]},~{v[160:191]},~{v[192:223]},~{v[224:255]}"()
  ret void
}

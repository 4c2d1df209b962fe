; One of each kind of record that the bitcode reader prints. It need not compile.
source_filename = "every \22record\22"
target triple = "amdgcn-amd-amdhsa"
module asm "; first"
module asm "; second"

%pair = type { i32, <2 x half> }
%"odd name" = type <{ i8, %pair }>
%unknown = type opaque

$group = comdat any

@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\0A\22\00", align 1
@numbers = dso_local addrspace(1) externally_initialized global [3 x i16] [i16 -1, i16 2, i16 3], section "data", align 64
@floats = weak_odr hidden addrspace(1) global { float, float, double, half, bfloat, fp128 } { float 0x7FF0000020000000, float -0.375, double 0x3FB999999999999A, half 0xH3C01, bfloat 0xRFF80, fp128 0xL00000000000000014000000000000000 }, comdat($group)
@wide = addrspace(1) global [3 x i100] [i100 -633825300114114700748351602688, i100 18446744073709551616, i100 -1]
@nested = internal addrspace(1) global %"odd name" <{ i8 1, %pair { i32 poison, <2 x half> zeroinitializer } }>
@addresses = addrspace(1) global [2 x i64] [i64 add (i64 ptrtoint (ptr addrspace(1) @wide to i64), i64 4), i64 ptrtoint (ptr addrspace(1) getelementptr inbounds nuw (i8, ptr addrspace(1) @numbers, i64 2) to i64)]
@outside = extern_weak addrspace(1) global %unknown
@0 = addrspace(3) global i32 undef, !absolute_symbol !0
@other = protected alias i32 (i32, float), ptr @arithmetic

declare i32 @variadic(ptr noundef, ...)
declare i32 @personality(...)

define noundef range(i32 -4, 9) i32 @arithmetic(i32 inreg %0, float nofpclass(nan ninf) %"a float") #0 !dbg !7 {
  %2 = add nuw nsw i32 %0, -1, !dbg !10
    #dbg_value(i32 %2, !9, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !10)
    #dbg_value(!DIArgList(i32 %0, i32 %2), !9, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_and, DW_OP_stack_value), !10)
  %3 = or disjoint i32 %2, 1, !dbg !10
  %4 = ashr exact i32 %3, 2, !dbg !11
  %less = icmp samesign ult i32 %4, 7
  %short = trunc nuw i32 %4 to i16
  %long = zext nneg i16 %short to i64
  %negated = fneg nnan float %"a float"
  %ratio = fdiv arcp contract float %negated, 3.0, !fpmath !1
  %rest = frem fast float %ratio, %negated
  %unordered = fcmp ninf uno float %rest, 0.0
  %chosen = select nsz i1 %unordered, float %rest, float 1.0e+10
  %frozen = freeze i32 %3
  ret i32 %frozen
}

define amdgpu_kernel void @memory(ptr addrspace(1) noalias captures(none) align 16 dereferenceable(64) %p, ptr addrspace(4) byref(%pair) %in, ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)) %q) !reqd_work_group_size !2 {
entry:
  %slots = alloca %pair, i64 3, align 8, addrspace(5)
  %whole = load volatile %pair, ptr addrspace(4) %in, align 4
  %halves = extractvalue %pair %whole, 1
  %four = shufflevector <2 x half> %halves, <2 x half> poison, <4 x i32> <i32 1, i32 poison, i32 0, i32 0>
  %one = extractelement <4 x half> %four, i64 2
  %both = insertelement <2 x half> splat (half 1.0), half %one, i32 1
  %again = insertvalue %pair %whole, <2 x half> %both, 1
  %slot = getelementptr nusw %pair, ptr addrspace(5) %slots, i32 1, i32 0
  %many = getelementptr i32, ptr addrspace(1) %p, <2 x i64> <i64 0, i64 1>
  %lanes = icmp eq <2 x ptr addrspace(1)> %many, zeroinitializer
  %any = extractelement <2 x i1> %lanes, i32 0
  store %pair %again, ptr addrspace(5) %slot, align 4, !nontemporal !3
  %seen = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  store atomic volatile i32 %seen, ptr addrspace(3) @0 syncscope("singlethread") release, align 4
  %old = atomicrmw volatile uinc_wrap ptr addrspace(1) %p, i32 9 monotonic, align 4
  %swapped = cmpxchg weak ptr %q, i32 %old, i32 0 syncscope("workgroup") acq_rel monotonic, align 8
  %done = extractvalue { i32, i1 } %swapped, 1
  fence syncscope("wavefront-one-as") seq_cst
  %next = va_arg ptr %q, i64
  ret void
}

define internal fastcc i32 @flow(i32 %n, ptr %callee) noinline section "code" align 256 personality ptr @personality {
  br label %later

earlier:
  %doubled = shl i32 %count, 1
  switch i32 %doubled, label %later [
    i32 2, label %1
    i32 -8, label %calls
  ]

later:
  %count = phi i32 [ 0, %0 ], [ %doubled, %earlier ]
  %sum = phi reassoc float [ 0.0, %0 ], [ poison, %earlier ]
  %more = icmp slt i32 %count, %n
  br i1 %more, label %earlier, label %calls, !llvm.loop !4

1:
  unreachable

calls:
  %a = tail call i32 (ptr, ...) @variadic(ptr noundef null, double 2.0, i32 signext %n) convergent
  %b = notail call amdgpu_gfx i32 %callee(i32 %a) [ "tag"(i32 %n, i1 true) ]
  %c = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s"(i32 %b)
  %d = call i32 @llvm.read_register.i32(metadata !{!"m0"})
  %e = call afn float @llvm.sqrt.f32(float %sum)
  %f = invoke i32 @arithmetic(i32 %d, float %e) to label %fine unwind label %thrown

fine:
  ret i32 %f

thrown:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %caught
}

attributes #0 = { nounwind alignstack=16 memory(read, argmem: readwrite) uwtable "key" "target-cpu"="gfx900" }

!llvm.dbg.cu = !{!5}
!llvm.module.flags = !{!12}

!0 = !{i64 0, i64 1}
!1 = !{float 2.5}
!2 = !{i32 64, i32 1, i32 1}
!3 = !{i32 1}
!4 = distinct !{!4, !{!"llvm.loop.unroll.disable"}, null}
!5 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !6, producer: "a hand", isOptimized: true, emissionKind: FullDebug, enums: !{!13})
!6 = !DIFile(filename: "a.cl", directory: "", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff")
!7 = distinct !DISubprogram(name: "arithmetic", scope: !6, file: !6, line: 3, type: !DISubroutineType(types: !{null, !14}), flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !5)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocalVariable(name: "x", arg: 1, scope: !7, file: !6, line: 3, type: !8)
!10 = !DILocation(line: 4, column: 2, scope: !7)
!11 = !DILocation(line: 5, scope: !15, inlinedAt: !10)
!12 = !{i32 2, !"Debug Info Version", i32 3}
!13 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", baseType: !8, size: 32, elements: !{!DIEnumerator(name: "low", value: -3)})
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 128, elements: !{!DISubrange(count: 4)}), size: 64, dwarfAddressSpace: 1)
!15 = distinct !DILexicalBlock(scope: !7, file: !6, line: 5, column: 1)

define i32 @assembly_goto(i32 %x) {
  %r = callbr i32 asm "", "=v,v,!i,!i"(i32 %x) to label %next [label %other, label %other]
next:
  ret i32 %r
other:
  callbr void asm "", ""() to label %next []
}

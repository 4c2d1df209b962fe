	.amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
	.amdhsa_code_object_version 5
	.text
	.globl	matmul                          ; -- Begin function matmul
	.p2align	8
	.type	matmul,@function
matmul:                                 ; @matmul
; %bb.8:
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx8 s[4:11], s[0:1], 0x8
	s_load_dwordx2 s[12:13], s[0:1], 0x28
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
; %bb.9:
.LBB0_0:
	s_cmp_gt_i32 s8, 0
	v_lshlrev_b32_e32 v1, 6, v0
	s_cbranch_scc1 .LBB0_2
; %bb.1:                                ; %.._crit_edge_crit_edge
	v_and_b32_e32 v66, 0x7c0, v1
	s_mov_b64 s[0:1], 0
	s_branch .LBB0_3
.LBB0_2:
	s_mov_b64 s[0:1], -1
                                        ; implicit-def: $vgpr66
.LBB0_3:                                ; %Flow89
	s_and_b64 s[0:1], s[0:1], exec
	s_cselect_b32 s0, 1, 0
	s_cmp_lg_u32 s0, 1
	v_mov_b32_e32 v2, 0
	s_cbranch_scc1 .LBB0_6
; %bb.4:                                ; %.lr.ph
	v_lshrrev_b32_e32 v3, 2, v0
	v_or_b32_e32 v4, 48, v3
	v_mul_lo_u32 v4, s8, v4
	v_ashrrev_i32_e32 v5, 31, v4
	v_or_b32_e32 v8, 32, v3
	v_lshlrev_b64 v[4:5], 1, v[4:5]
	v_mul_lo_u32 v8, s8, v8
	v_or_b32_e32 v12, 16, v3
	v_lshlrev_b32_e32 v22, 4, v0
	v_lshl_add_u64 v[6:7], s[4:5], 0, v[4:5]
	v_ashrrev_i32_e32 v9, 31, v8
	v_mul_lo_u32 v12, s8, v12
	v_mul_lo_u32 v16, s8, v3
	v_lshl_add_u64 v[4:5], s[2:3], 0, v[4:5]
	v_and_b32_e32 v20, 48, v22
	v_mov_b32_e32 v21, v2
	v_and_b32_e32 v66, 0x7c0, v1
	v_lshlrev_b32_e32 v1, 2, v0
	v_lshlrev_b64 v[8:9], 1, v[8:9]
	v_ashrrev_i32_e32 v13, 31, v12
	v_ashrrev_i32_e32 v17, 31, v16
	v_lshl_add_u64 v[74:75], v[4:5], 0, v[20:21]
	v_and_b32_e32 v4, 56, v0
	v_and_b32_e32 v3, 8, v3
	v_and_or_b32 v1, v1, 56, v66
	v_lshl_add_u64 v[10:11], s[4:5], 0, v[8:9]
	v_lshlrev_b64 v[12:13], 1, v[12:13]
	v_lshlrev_b64 v[16:17], 1, v[16:17]
	v_lshl_add_u64 v[8:9], s[2:3], 0, v[8:9]
	v_xor_b32_e32 v4, v22, v4
	v_xor_b32_e32 v3, v1, v3
	v_lshl_add_u64 v[14:15], s[4:5], 0, v[12:13]
	v_lshl_add_u64 v[18:19], s[4:5], 0, v[16:17]
	v_lshl_add_u64 v[12:13], s[2:3], 0, v[12:13]
	v_lshl_add_u64 v[16:17], s[2:3], 0, v[16:17]
	v_lshl_add_u64 v[72:73], v[8:9], 0, v[20:21]
	v_lshl_add_u64 v[82:83], v[6:7], 0, v[20:21]
	v_xor_b32_e32 v5, 8, v4
	v_xor_b32_e32 v6, 16, v3
	v_xor_b32_e32 v7, 32, v3
	v_xor_b32_e32 v8, 48, v3
	v_lshl_add_u64 v[68:69], v[16:17], 0, v[20:21]
	v_lshl_add_u64 v[70:71], v[12:13], 0, v[20:21]
	v_lshl_add_u64 v[76:77], v[18:19], 0, v[20:21]
	v_lshl_add_u64 v[78:79], v[14:15], 0, v[20:21]
	v_lshl_add_u64 v[80:81], v[10:11], 0, v[20:21]
	s_mov_b32 s0, 0
	v_add_u32_e32 v1, 0, v4
	v_add_u32_e32 v67, 0, v5
	v_add_u32_e32 v84, 0, v3
	v_add_u32_e32 v85, 0, v6
	v_add_u32_e32 v86, 0, v7
	v_add_u32_e32 v87, 0, v8
	v_mov_b32_e32 v3, v2
	v_mov_b32_e32 v4, v2
	v_mov_b32_e32 v5, v2
	v_mov_b32_e32 v6, v2
	v_mov_b32_e32 v7, v2
	v_mov_b32_e32 v8, v2
	v_mov_b32_e32 v9, v2
	v_mov_b32_e32 v10, v2
	v_mov_b32_e32 v11, v2
	v_mov_b32_e32 v12, v2
	v_mov_b32_e32 v13, v2
	v_mov_b32_e32 v14, v2
	v_mov_b32_e32 v15, v2
	v_mov_b32_e32 v16, v2
	v_mov_b32_e32 v17, v2
	v_mov_b32_e32 v50, v2
	v_mov_b32_e32 v51, v2
	v_mov_b32_e32 v52, v2
	v_mov_b32_e32 v53, v2
	v_mov_b32_e32 v54, v2
	v_mov_b32_e32 v55, v2
	v_mov_b32_e32 v56, v2
	v_mov_b32_e32 v57, v2
	v_mov_b32_e32 v58, v2
	v_mov_b32_e32 v59, v2
	v_mov_b32_e32 v60, v2
	v_mov_b32_e32 v61, v2
	v_mov_b32_e32 v62, v2
	v_mov_b32_e32 v63, v2
	v_mov_b32_e32 v64, v2
	v_mov_b32_e32 v65, v2
	v_mov_b32_e32 v34, v2
	v_mov_b32_e32 v35, v2
	v_mov_b32_e32 v36, v2
	v_mov_b32_e32 v37, v2
	v_mov_b32_e32 v38, v2
	v_mov_b32_e32 v39, v2
	v_mov_b32_e32 v40, v2
	v_mov_b32_e32 v41, v2
	v_mov_b32_e32 v42, v2
	v_mov_b32_e32 v43, v2
	v_mov_b32_e32 v44, v2
	v_mov_b32_e32 v45, v2
	v_mov_b32_e32 v46, v2
	v_mov_b32_e32 v47, v2
	v_mov_b32_e32 v48, v2
	v_mov_b32_e32 v49, v2
	v_mov_b32_e32 v18, v2
	v_mov_b32_e32 v19, v2
	v_mov_b32_e32 v20, v2
	v_mov_b32_e32 v22, v2
	v_mov_b32_e32 v23, v2
	v_mov_b32_e32 v24, v2
	v_mov_b32_e32 v25, v2
	v_mov_b32_e32 v26, v2
	v_mov_b32_e32 v27, v2
	v_mov_b32_e32 v28, v2
	v_mov_b32_e32 v29, v2
	v_mov_b32_e32 v30, v2
	v_mov_b32_e32 v31, v2
	v_mov_b32_e32 v32, v2
	v_mov_b32_e32 v33, v2
.LBB0_5:                                ; =>This Inner Loop Header: Depth=1
	s_ashr_i32 s1, s0, 31
	s_lshl_b64 s[2:3], s[0:1], 1
	v_lshl_add_u64 v[104:105], v[68:69], 0, s[2:3]
	v_lshl_add_u64 v[106:107], v[70:71], 0, s[2:3]
	v_lshl_add_u64 v[108:109], v[72:73], 0, s[2:3]
	v_lshl_add_u64 v[110:111], v[74:75], 0, s[2:3]
	v_lshl_add_u64 v[120:121], v[76:77], 0, s[2:3]
	global_load_dwordx4 v[88:91], v[104:105], off
	global_load_dwordx4 v[92:95], v[106:107], off
	global_load_dwordx4 v[96:99], v[108:109], off
	global_load_dwordx4 v[100:103], v[110:111], off
	v_lshl_add_u64 v[122:123], v[78:79], 0, s[2:3]
	v_lshl_add_u64 v[124:125], v[80:81], 0, s[2:3]
	v_lshl_add_u64 v[126:127], v[82:83], 0, s[2:3]
	global_load_dwordx4 v[104:107], v[120:121], off
	global_load_dwordx4 v[108:111], v[122:123], off
	global_load_dwordx4 v[112:115], v[124:125], off
	global_load_dwordx4 v[116:119], v[126:127], off
	; wave barrier
	s_add_i32 s0, s0, 32
	s_cmp_lt_i32 s0, s8
	s_waitcnt vmcnt(6)
	ds_write2st64_b64 v1, v[88:89], v[92:93] offset1:2
	ds_write2st64_b64 v67, v[90:91], v[94:95] offset1:2
	s_waitcnt vmcnt(4)
	ds_write2st64_b64 v1, v[96:97], v[100:101] offset0:4 offset1:6
	ds_write2st64_b64 v67, v[98:99], v[102:103] offset0:4 offset1:6
	s_waitcnt lgkmcnt(0)
	; wave barrier
	ds_read2st64_b64 v[88:91], v84 offset1:4
	ds_read2st64_b64 v[92:95], v85 offset1:4
	ds_read2st64_b64 v[96:99], v86 offset1:4
	ds_read2st64_b64 v[100:103], v87 offset1:4
	s_waitcnt vmcnt(2) lgkmcnt(0)
	; wave barrier
	ds_write2st64_b64 v1, v[104:105], v[108:109] offset1:2
	ds_write2st64_b64 v67, v[106:107], v[110:111] offset1:2
	s_waitcnt vmcnt(0)
	ds_write2st64_b64 v1, v[112:113], v[116:117] offset0:4 offset1:6
	ds_write2st64_b64 v67, v[114:115], v[118:119] offset0:4 offset1:6
	s_waitcnt lgkmcnt(0)
	; wave barrier
	ds_read2st64_b64 v[104:107], v84 offset1:4
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 v[2:17], v[104:105], v[88:89], v[2:17]
	v_mfma_f32_32x32x8_f16 v[50:65], v[106:107], v[88:89], v[50:65]
	v_mfma_f32_32x32x8_f16 v[34:49], v[104:105], v[90:91], v[34:49]
	v_mfma_f32_32x32x8_f16 v[18:33], v[106:107], v[90:91], v[18:33]
	ds_read2st64_b64 v[88:91], v85 offset1:4
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 v[2:17], v[88:89], v[92:93], v[2:17]
	v_mfma_f32_32x32x8_f16 v[50:65], v[90:91], v[92:93], v[50:65]
	v_mfma_f32_32x32x8_f16 v[34:49], v[88:89], v[94:95], v[34:49]
	v_mfma_f32_32x32x8_f16 v[18:33], v[90:91], v[94:95], v[18:33]
	ds_read2st64_b64 v[88:91], v86 offset1:4
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 v[2:17], v[88:89], v[96:97], v[2:17]
	v_mfma_f32_32x32x8_f16 v[50:65], v[90:91], v[96:97], v[50:65]
	v_mfma_f32_32x32x8_f16 v[34:49], v[88:89], v[98:99], v[34:49]
	v_mfma_f32_32x32x8_f16 v[18:33], v[90:91], v[98:99], v[18:33]
	ds_read2st64_b64 v[88:91], v87 offset1:4
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_32x32x8_f16 v[2:17], v[88:89], v[100:101], v[2:17]
	v_mfma_f32_32x32x8_f16 v[50:65], v[90:91], v[100:101], v[50:65]
	v_mfma_f32_32x32x8_f16 v[34:49], v[88:89], v[102:103], v[34:49]
	v_mfma_f32_32x32x8_f16 v[18:33], v[90:91], v[102:103], v[18:33]
	s_cbranch_scc1 .LBB0_5
	s_branch .LBB0_7
.LBB0_6:
	v_mov_b32_e32 v33, v2
	v_mov_b32_e32 v32, v2
	v_mov_b32_e32 v31, v2
	v_mov_b32_e32 v30, v2
	v_mov_b32_e32 v29, v2
	v_mov_b32_e32 v28, v2
	v_mov_b32_e32 v27, v2
	v_mov_b32_e32 v26, v2
	v_mov_b32_e32 v25, v2
	v_mov_b32_e32 v24, v2
	v_mov_b32_e32 v23, v2
	v_mov_b32_e32 v22, v2
	v_mov_b32_e32 v21, v2
	v_mov_b32_e32 v20, v2
	v_mov_b32_e32 v19, v2
	v_mov_b32_e32 v18, v2
	v_mov_b32_e32 v49, v2
	v_mov_b32_e32 v48, v2
	v_mov_b32_e32 v47, v2
	v_mov_b32_e32 v46, v2
	v_mov_b32_e32 v45, v2
	v_mov_b32_e32 v44, v2
	v_mov_b32_e32 v43, v2
	v_mov_b32_e32 v42, v2
	v_mov_b32_e32 v41, v2
	v_mov_b32_e32 v40, v2
	v_mov_b32_e32 v39, v2
	v_mov_b32_e32 v38, v2
	v_mov_b32_e32 v37, v2
	v_mov_b32_e32 v36, v2
	v_mov_b32_e32 v35, v2
	v_mov_b32_e32 v34, v2
	v_mov_b32_e32 v65, v2
	v_mov_b32_e32 v64, v2
	v_mov_b32_e32 v63, v2
	v_mov_b32_e32 v62, v2
	v_mov_b32_e32 v61, v2
	v_mov_b32_e32 v60, v2
	v_mov_b32_e32 v59, v2
	v_mov_b32_e32 v58, v2
	v_mov_b32_e32 v57, v2
	v_mov_b32_e32 v56, v2
	v_mov_b32_e32 v55, v2
	v_mov_b32_e32 v54, v2
	v_mov_b32_e32 v53, v2
	v_mov_b32_e32 v52, v2
	v_mov_b32_e32 v51, v2
	v_mov_b32_e32 v50, v2
	v_mov_b32_e32 v17, v2
	v_mov_b32_e32 v16, v2
	v_mov_b32_e32 v15, v2
	v_mov_b32_e32 v14, v2
	v_mov_b32_e32 v13, v2
	v_mov_b32_e32 v12, v2
	v_mov_b32_e32 v11, v2
	v_mov_b32_e32 v10, v2
	v_mov_b32_e32 v9, v2
	v_mov_b32_e32 v8, v2
	v_mov_b32_e32 v7, v2
	v_mov_b32_e32 v6, v2
	v_mov_b32_e32 v5, v2
	v_mov_b32_e32 v4, v2
	v_mov_b32_e32 v3, v2
.LBB0_7:                                ; %._crit_edge
	v_mov_b32_e32 v67, 0
	v_lshrrev_b32_e32 v0, 1, v0
	v_lshl_add_u64 v[68:69], v[66:67], 2, s[6:7]
	v_and_b32_e32 v66, 16, v0
	v_lshl_add_u64 v[0:1], v[68:69], 0, v[66:67]
	s_mov_b64 s[0:1], 0x2000
	v_lshl_add_u64 v[66:67], v[0:1], 0, s[0:1]
	s_movk_i32 s0, 0x2000
	global_store_dwordx4 v[0:1], v[2:5], off
	global_store_dwordx4 v[0:1], v[6:9], off offset:32
	global_store_dwordx4 v[0:1], v[10:13], off offset:64
	global_store_dwordx4 v[0:1], v[14:17], off offset:96
	global_store_dwordx4 v[0:1], v[50:53], off offset:128
	global_store_dwordx4 v[0:1], v[54:57], off offset:160
	global_store_dwordx4 v[0:1], v[58:61], off offset:192
	global_store_dwordx4 v[0:1], v[62:65], off offset:224
	v_add_co_u32_e32 v0, vcc, s0, v0
	s_nop 1
	v_addc_co_u32_e32 v1, vcc, 0, v1, vcc
	global_store_dwordx4 v[0:1], v[34:37], off
	global_store_dwordx4 v[66:67], v[38:41], off offset:32
	global_store_dwordx4 v[66:67], v[42:45], off offset:64
	global_store_dwordx4 v[66:67], v[46:49], off offset:96
	global_store_dwordx4 v[66:67], v[18:21], off offset:128
	global_store_dwordx4 v[66:67], v[22:25], off offset:160
	global_store_dwordx4 v[66:67], v[26:29], off offset:192
	global_store_dwordx4 v[66:67], v[30:33], off offset:224
	s_endpgm
.Lfunc_end0:
	.size	matmul, .Lfunc_end0-matmul
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel matmul
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 48
		.amdhsa_user_sgpr_count 14
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 12
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 128
		.amdhsa_next_free_sgpr 14
		.amdhsa_accum_offset 128
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_xnack_mask 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
                                        ; -- End function
	.set .Lmatmul.num_vgpr, 128
	.set .Lmatmul.num_agpr, 0
	.set .Lmatmul.numbered_sgpr, 14
	.set .Lmatmul.num_named_barrier, 0
	.set .Lmatmul.private_seg_size, 0
	.set .Lmatmul.uses_vcc, 1
	.set .Lmatmul.uses_flat_scratch, 0
	.set .Lmatmul.has_dyn_sized_stack, 0
	.set .Lmatmul.has_recursion, 0
	.set .Lmatmul.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 1764
; TotalNumSgprs: 20
; NumVgprs: 128
; NumAgprs: 0
; TotalNumVgprs: 128
; ScratchSize: 0
; MemoryBound: 0
; FloatMode: 240
; IeeeMode: 1
; LDSByteSize: 0 bytes/workgroup (compile time only)
; SGPRBlocks: 2
; VGPRBlocks: 15
; NumSGPRsForWavesPerEU: 20
; NumVGPRsForWavesPerEU: 128
; AccumOffset: 128
; Occupancy: 4
; WaveLimiterHint : 1
; COMPUTE_PGM_RSRC2:SCRATCH_EN: 0
; COMPUTE_PGM_RSRC2:USER_SGPR: 14
; COMPUTE_PGM_RSRC2:TRAP_HANDLER: 0
; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Y_EN: 0
; COMPUTE_PGM_RSRC2:TGID_Z_EN: 0
; COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: 0
; COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET: 31
; COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT: 0
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.set amdgpu.max_num_named_barrier, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 48
    .max_flat_workgroup_size: 64
    .name:           matmul
    .private_segment_fixed_size: 0
    .sgpr_count:     20
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     128
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.42-amd-amdhsa-unknown-gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata


//! Each hazard's name, which is also `gfxc lint`'s, and what sets it off. `docs/hardware.md` has the processors and cures.

use smallvec::SmallVec;

macro_rules! hazards {
    ($($variant:ident $name:literal: $trigger:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Hazard {
            $($variant,)*
        }

        pub const HAZARD_NAMES: &[&str] = &[$($name,)*];

        impl Hazard {
            pub fn name_and_trigger(self) -> (&'static str, &'static str) {
                [$(($name, $trigger),)*][self as usize]
            }
        }
    };
}

hazards! {
    SgprToVectorMemory "VALUWriteSGPRVMEMRead": "a vector memory access reads an SGPR that the VALU has just written";
    SgprToScalarMemory "SGPRWriteSMEMRead": "a scalar load reads an SGPR that has just been written";
    LaneSelect "VALUWriteLaneSelect": "the lane is chosen by an SGPR that the VALU has just written";
    VccToDivFmas "VALUWriteVCCDivFmas": "vcc is read unnamed just after the VALU has written it";
    VgprToDpp "VGPRWriteDPPRead": "DPP reads a VGPR that has just been written";
    ExecToDpp "VALUWriteExecDPP": "DPP follows a write of exec by the VALU";
    InterpToReadLane "InterpThenReadlane": "a lane of an interpolation's result is read at once";
    TransForwarding "TransForwarding": "a transcendental's result is not forwarded";
    PartialWrite "DstSelForwarding": "a write to part of a VGPR is not forwarded";
    SgprToValu "VALUWriteSGPRVALURead": "the VALU reads an SGPR that it has just written";
    LaneAccess "VALUWriteThenLaneAccess": "an access to other lanes follows a write of its VGPR or of exec";
    M0 "SALUWriteM0": "m0 is read early, just after it was written";
    Setreg "SetregThenUse": "a hardware register is used just after it was set";
    Vskip "SetregVskip": "a vector instruction follows a change of vskip";
    WideStoreData "WideStoreData": "the data of a wide store is overwritten before it has been read";
    MatrixResult "MFMAResult": "an MFMA's result is used before its last pass";
    MatrixAddend "MFMAAddendOverwrite": "an MFMA's addend is overwritten before it has been read";
    MatrixThenFma64 "MFMAThenFMA64": "an f64 FMA shares its unit with the f64 MFMA before it";
    ValuToMatrix "VALUWriteMFMARead": "the matrix unit reads what the VALU has just written";
    AccumulatorMove "AccVGPRMove": "a move to or from an AGPR has not ended when its register is read";
    AcrossF64Matrix "AccVGPRMove":
        "an f64 MFMA is no wait state between a VALU result and its use by memory";
    DotResult "DotResult": "a dot product's result is not forwarded";
    XnackReplay "XnackReplay":
        "it ends a clause. With XNACK a run of loads may be replayed, so none may overwrite a register that the run \
         reads. Compiling with -xnack removes it";
    Shift64HighRegister "Shift64HighReg":
        "a 64-bit shift misreads an amount in the wave's last VGPR, so the amount moves to a low one";
    FloatAtomicToDenormMode "FPAtomicToDenormMode":
        "the denormal mode must not change just after a floating-point atomic";
    AddressListToBuffer "NSAtoVMEM": "this buffer access must not directly follow a long image instruction";
    WriteLaneToAddressList "NSAAfterWritelane":
        "an image instruction with a list of addresses must not directly follow v_writelane";
    ExecToAddressList "NSAAfterExecWrite": "a long image instruction must not directly follow a change of exec";
    VmemToScalarWrite "VMEMtoScalarWrite": "an SGPR or exec may be written before a memory access has read it";
    SmemToVectorWrite "SMEMtoVectorWrite": "the VALU writes an SGPR that a scalar load may not have read yet";
    LdsBranchVmem "LdsBranchVmemWAR": "an LDS access and a vector memory access lie on either side of a branch";
    TransUse "VALUTransUse": "a transcendental's result may be read too soon";
    PartialForwarding "VALUPartialForwarding": "results from either side of a change of exec may be mixed up";
    MaskWrite "VALUMaskWrite": "an SGPR that the VALU read as a mask has just been written, and may now be read";
    ReadSgpr "VALUReadSGPR": "an SGPR that the VALU once read has just been written, and may now be read";
    Wmma "WMMA": "a WMMA must not directly follow the WMMA that makes one of its factors";
    LdsDirectVmem "LdsDirectVMEM": "an LDS parameter load may overwrite a VGPR before a memory access has read it";
    ExportPriority "RequiredExportPriority":
        "exports need a raised priority, and the wave must step aside after each run of them";
    DeallocateVgprs "DeallocVGPRs": "the message that frees the VGPRs needs a wait state before it";
    WmmaCoexecution "WMMACoexecution": "a WMMA runs beside later vector instructions, which must leave its registers alone";
    TransCoexecution "TransCoexecution": "a transcendental runs beside the next vector instruction, which must leave its registers alone";
    PermPk16 "PermPk16": "v_perm_pk16 must be followed by a plain vector instruction";
    ScratchBase "ScratchBaseForwarding": "the base of flat scratch may be read as the value just written to s102 or s103";
    GetregWaitIdle "GetregWaitIdle": "the wave's status is right only once the ALUs are idle";
    SetregMode "SetregMode": "the mode must not change under the last two vector instructions";
    SetregThenMsb "SetregThenVGPRMSB": "s_set_vgpr_msb is lost if it directly follows a write of the mode register";
    AsyncBarrierArrive "AsyncBarrierArrive": "an asynchronous arrival at an LDS barrier must not overlap other accesses";
    TensorDrain "TensorDrain": "no more than eleven tensor transfers may be in flight";
    ReplayMode "ReplayMode": "an entry point must choose the replay mode in which a load may overwrite its own address";
    InitialVmem "InitialVMEM": "a wave's first vector memory access must stand alone";
}

/// What an instruction is there to cover.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    pub hazards: SmallVec<[Hazard; 2]>,
    /// The [`Line::number`](crate::post::Line::number) of the instruction that began the hazard, where only one can have.
    pub cause: Option<u32>,
    /// How many must lie between the cause and the instruction that is served.
    pub wait_states: Option<u8>,
}

impl From<Hazard> for Cover {
    fn from(hazard: Hazard) -> Cover {
        Cover { hazards: [hazard].into_iter().collect(), cause: None, wait_states: None }
    }
}

/// The most wait states that any rule asks for, and that rule.
#[derive(Clone, Copy, Default)]
pub struct Distance(pub Option<(u8, Hazard)>);

impl Distance {
    pub fn require(&mut self, hazard: Hazard, applies: bool, states: u8) {
        if applies && states > self.0.map_or(0, |known| known.0) {
            self.0 = Some((states, hazard));
        }
    }
}

//! How many waves fit on a SIMD, what each resource alone would allow, and what would give more.

use gfxc_isa::Features;
use gfxc_object::abi::Function;
use serde::Serialize;

use crate::Assumptions;

const LARGEST_GROUP: u32 = 1024;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Occupancy {
    /// Waves per SIMD, with the request's dynamic LDS and group size; 0 if there is a `problem`.
    pub waves: u32,
    /// The most that the processor can hold.
    pub max_waves: u32,
    /// The fewest and the most work-items in a group. Of the two, the one that gives more waves counts, as in llc.
    pub group_sizes: [u32; 2],
    pub limits: Vec<Limit>,
    /// Why the function cannot be launched with the request's dynamic LDS and group size.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Resource {
    Vgprs,
    Agprs,
    Sgprs,
    /// Bytes for each group.
    Lds,
    /// Work-items. Whole groups must fit, and each needs a barrier.
    GroupSize,
    /// The second number of `"amdgpu-waves-per-eu"`, which is met by asking for VGPRs that are not used.
    WavesPerEu,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Limit {
    pub resource: Resource,
    pub used: u32,
    /// What it alone allows. LDS and the group size count together, as do VGPRs and AGPRs that share a file.
    pub waves: u32,
    /// It allows no more than the function gets, and another amount would allow more.
    pub is_limiting: bool,
    /// The nearest amount that allows more waves, and how many. For registers and LDS it is always less.
    pub next: Option<[u32; 2]>,
    /// The whole staircase: the largest amount of each step, and its waves.
    pub steps: Vec<[u32; 2]>,
}

/// The function as it is launched under the request's assumptions.
pub fn launched(function: &Function, assumed: &Assumptions) -> Function {
    Function {
        lds_bytes: function.lds_bytes.saturating_add(assumed.dynamic_lds_bytes),
        group_size: if assumed.group_size > 0 {
            [assumed.group_size.min(LARGEST_GROUP); 2]
        } else {
            function.group_size
        },
        ..function.clone()
    }
}

pub fn problem(function: &Function, assumed: &Assumptions) -> Option<String> {
    let (lds, most) = (launched(function, assumed).lds_bytes, function.target.max_lds_bytes());
    let [least, largest] = function.group_size;
    if lds > most {
        Some(format!("A group can have at most {most} bytes of LDS, and this asks for {lds}."))
    } else if assumed.group_size > 0 && !(least..=largest).contains(&assumed.group_size) {
        Some(format!(
            "The code is for groups of {least} to {largest} work-items. Change \"amdgpu-flat-work-group-size\" to \
             launch groups of {}.",
            assumed.group_size
        ))
    } else {
        None
    }
}

/// Gives nothing for a function that is no entry point.
pub fn describe(compiled: &Function, assumed: &Assumptions) -> Option<Occupancy> {
    let function = compiled.is_entry().then(|| launched(compiled, assumed))?;
    let (target, waves) = (&function.target, function.occupancy());
    let [least, most] = function.group_size;
    let is_unified = target.has(Features::UNIFIED_VGPRS);
    let by_vectors = |vgprs, agprs| target.waves_for_vgprs(target.combined_vgprs(vgprs, agprs));
    let beside = |others: u32| if is_unified { others } else { 0 };
    let by_group = |lds: u32, size: u32| target.waves_for_lds(lds, size..=size);

    let mut limits = Vec::new();
    let mut add = |resource, used: u32, (stride, largest): (u32, u32), waves_for: &dyn Fn(u32) -> u32| {
        let (steps, own) = (staircase(stride, largest, waves_for), waves_for(used));
        let next = nearest_better(&steps, stride, used, own);
        limits.push(Limit { resource, used, waves: own, is_limiting: own <= waves && next.is_some(), next, steps });
    };
    add(Resource::Vgprs, function.vgprs, (1, target.nameable_vgprs().into()), &|vgprs| {
        by_vectors(vgprs, beside(function.agprs))
    });
    if function.agprs > 0 {
        add(Resource::Agprs, function.agprs, (1, 256), &|agprs| by_vectors(beside(function.vgprs), agprs));
    }
    let all_sgprs = function.total_sgprs().max(target.max_sgprs(1).min(108));
    add(Resource::Sgprs, function.total_sgprs(), (1, all_sgprs), &|sgprs| target.waves_for_sgprs(sgprs));
    add(Resource::Lds, function.lds_bytes, (4, target.max_lds_bytes()), &|lds| {
        if lds > target.max_lds_bytes() { 0 } else { target.waves_for_lds(lds, least..=most) }
    });
    let size = if by_group(function.lds_bytes, least) > by_group(function.lds_bytes, most) { least } else { most };
    add(Resource::GroupSize, size, (target.wave_size.into(), LARGEST_GROUP), &|size| {
        by_group(function.lds_bytes, size)
    });
    if let Some(asked) = function.max_waves {
        let padded = |asked| Function { vgprs: 0, agprs: 0, max_waves: Some(asked), ..function.clone() };
        let waves_for = |asked| target.waves_for_vgprs(padded(asked).allocated_vgprs());
        add(Resource::WavesPerEu, asked, (1, target.max_waves()), &waves_for);
    }
    // Larger groups share their LDS among more waves, but it is the LDS that limits them.
    if let Some(by_size) = limits.iter_mut().find(|limit| limit.resource == Resource::GroupSize) {
        by_size.is_limiting &= target.waves_for_lds(0, least..=most) <= waves;
    }
    let problem = problem(compiled, assumed);
    if problem.is_some() {
        for limit in &mut limits {
            limit.is_limiting = limit.resource == Resource::Lds && limit.waves == 0;
        }
    }
    Some(Occupancy {
        waves: if problem.is_some() { 0 } else { waves },
        max_waves: target.max_waves(),
        group_sizes: function.group_size,
        limits,
        problem,
    })
}

fn staircase(stride: u32, largest: u32, waves_for: &dyn Fn(u32) -> u32) -> Vec<[u32; 2]> {
    let mut steps: Vec<[u32; 2]> = Vec::new();
    for amount in (1..=largest / stride).map(|index| index * stride) {
        let waves = waves_for(amount);
        match steps.last_mut() {
            Some(last) if last[1] == waves => last[0] = amount,
            _ => steps.push([amount, waves]),
        }
    }
    steps
}

fn nearest_better(steps: &[[u32; 2]], stride: u32, used: u32, waves: u32) -> Option<[u32; 2]> {
    let (mut nearest, mut smallest): (Option<[u32; 2]>, _) = (None, stride);
    for &[largest, more] in steps {
        let amount = if largest < used { largest } else { smallest };
        if more > waves && nearest.is_none_or(|[best, _]| amount.abs_diff(used) < best.abs_diff(used)) {
            nearest = Some([amount, more]);
        }
        smallest = largest + stride;
    }
    nearest
}

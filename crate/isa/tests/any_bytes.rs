//! Whatever the bytes, decoding neither panics nor gives a valid instruction that reads back as another.

use gfxc_isa::{PROCESSORS, Target, decode, encode, print, size, validate};

#[test]
fn random_bytes_decode_consistently() {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32
    };
    for target in PROCESSORS.iter().map(Target::new) {
        let mut valid = 0;
        for _ in 0..10_000 {
            // Sparse bits, since most encodings want most of their fields clear.
            let dwords = [next() & (next() | 0xffff_0000), next() & next(), next() & next(), next(), next()];
            let Ok((inst, _)) = decode(&dwords.map(u32::to_le_bytes).concat(), &target) else { continue };
            let mut text = String::new();
            print(&inst, &target, &|_, _| {}, &mut text);
            if validate(&inst, &target).is_ok() {
                let bytes: Vec<u8> =
                    encode(&inst, &target).unwrap().dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
                assert_eq!(
                    decode(&bytes, &target),
                    Ok((inst.clone(), size(&inst, &target) as usize)),
                    "{text} on {}",
                    target.id()
                );
                valid += 1;
            }
        }
        assert!(valid > 1000, "{}", target.id());
    }
}

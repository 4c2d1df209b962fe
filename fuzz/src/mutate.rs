//! Edits text a word or a line at a time. Far more of the results get past a parser than with edits of bytes.

use fastrand::Rng;

/// Lists of words that can stand in for each other, with `|` between them.
pub type Families = [&'static str];

const NUMBERS: &str = "0|1|2|3|4|5|6|7|8|9|16|31|32|33|63|64|65|127|128|255|256|4097|8191|65535|65536|-1|-2|-16|\
    -17|-4097|16777216|2147483647|-2147483648|4294967295|4294967296|1099511627776|9223372036854775807|\
    -9223372036854775808|18446744073709551615";

/// The body of a libFuzzer mutator: the input is `data[..size]`, and the result is the new size.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, families: &Families) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| rng.u8(..4) > 0);
    let edited = text.and_then(|text| match rng.u8(..5) {
        0 => edit_lines(text, &mut rng),
        _ => edit_word(text, families, &mut rng),
    });
    match edited.filter(|edited| edited.len() <= max_size.min(data.len())) {
        Some(edited) => {
            data[..edited.len()].copy_from_slice(edited.as_bytes());
            edited.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn edit_lines(text: &str, rng: &mut Rng) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let (from, to) = (rng.choice(0..lines.len())?, rng.usize(..lines.len()));
    match rng.u8(..3) {
        0 => _ = lines.remove(from),
        1 => lines.insert(to, lines[from]),
        _ => lines.swap(from, to),
    }
    Some(lines.join("\n"))
}

/// Replaces a word with one of its kind, in one place or in all.
fn edit_word(text: &str, families: &Families, rng: &mut Rng) -> Option<String> {
    let is_in_word = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphanumeric() || b"%@_.-".contains(byte);
    let chunks = text.as_bytes().chunk_by(|a, b| is_in_word(a) == is_in_word(b));
    let mut words: Vec<&str> = chunks.filter_map(|chunk| str::from_utf8(chunk).ok()).collect();
    for _ in 0..20 {
        let at = rng.choice(0..words.len())?;
        let old = words[at];
        let Some(new) = stand_in(old, &words, families, rng) else { continue };
        if rng.bool() {
            words[at] = new;
        } else {
            words.iter_mut().filter(|word| **word == old).for_each(|word| *word = new);
        }
        return Some(words.concat());
    }
    None
}

fn stand_in<'a>(word: &str, words: &[&'a str], families: &Families, rng: &mut Rng) -> Option<&'a str> {
    let choices: Vec<&str> = if word.parse::<i128>().is_ok() {
        NUMBERS.split('|').collect()
    } else if word.starts_with('%') && rng.u8(..4) == 0 {
        vec!["undef", "poison", "zeroinitializer"]
    } else if word.starts_with(['%', '@']) {
        words.iter().copied().filter(|other| other.get(..1) == word.get(..1)).collect()
    } else if word.starts_with("gfx") {
        gfxc_isa::PROCESSORS.iter().map(|processor| processor.name).collect()
    } else {
        families.iter().find(|family| family.split('|').any(|member| member == word))?.split('|').collect()
    };
    rng.choice(choices)
}

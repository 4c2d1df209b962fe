//! Lists of numbers as they are typed: `1, 2.5 0x10`, `0..64` for 0 to 63, and `1.5*64` for 64 copies.

use serde_json::Value;

/// How many numbers one launch may have.
pub(crate) const MOST_NUMBERS: usize = 1 << 20;

/// The numbers as a launch file has them. They are taken from `budget`.
pub(crate) fn parse(text: &str, budget: &mut usize) -> Result<Vec<Value>, String> {
    let mut numbers = Vec::new();
    let mut take = |count: u128| {
        let left = usize::try_from(count).ok().and_then(|count| budget.checked_sub(count));
        *budget = left.ok_or(format!("a launch in the page can have at most {MOST_NUMBERS} numbers"))?;
        Ok::<usize, String>(count as usize)
    };
    for word in words(text) {
        if let Some((first, end)) = word.split_once("..") {
            let bounds = first.parse::<i64>().ok().zip(end.parse::<i64>().ok()).filter(|(first, end)| first <= end);
            let (first, end) = bounds.ok_or(format!("`{word}` is no rising range of whole numbers, such as 0..64"))?;
            take(end.abs_diff(first).into())?;
            numbers.extend((first..end).map(Value::from));
        } else if let Some((repeated, count)) = word.split_once('*') {
            let count = count.parse().map_err(|_| format!("`{word}` is no repetition, such as 0*64"))?;
            numbers.extend(std::iter::repeat_n(number(repeated)?, take(count)?));
        } else {
            take(1)?;
            numbers.push(number(&word)?);
        }
    }
    Ok(numbers)
}

/// Brackets count as spaces, so that a pasted array works. Spaces around `*` and `..` separate nothing.
fn words(text: &str) -> Vec<String> {
    let is_separator = |letter: char| letter.is_whitespace() || ",;[](){}".contains(letter);
    let mut words: Vec<String> = Vec::new();
    for piece in text.split(is_separator).filter(|piece| !piece.is_empty()) {
        let continues = piece.starts_with('*') || piece.starts_with("..");
        match words.last_mut().filter(|last| continues || last.ends_with('*') || last.ends_with("..")) {
            Some(last) => last.push_str(piece),
            None => words.push(piece.into()),
        }
    }
    words
}

fn number(word: &str) -> Result<Value, String> {
    let word = word.to_ascii_lowercase();
    let whole = word.parse::<i64>().map(Value::from).or_else(|_| word.parse::<u64>().map(Value::from));
    match (whole, word.parse::<f64>()) {
        // As an integer, `-0` would lose its sign.
        (Ok(whole), _) if word != "-0" => Ok(whole),
        (_, Ok(real)) if real.is_finite() => Ok(real.into()),
        (_, Ok(_)) => Ok(word.into()),
        _ if word.starts_with("0x") => Ok(word.into()),
        _ => Err(format!("`{word}` is not a number")),
    }
}

/// A number of a launch file or of a run's output. One with undefined bits is `?`.
pub(crate) fn show(value: &Value) -> String {
    match value {
        Value::Null => "?".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(show).collect::<Vec<_>>().join(", "),
        number => {
            let text = number.to_string();
            text.strip_suffix(".0").map_or_else(|| text.clone(), Into::into)
        }
    }
}

/// A number, or a list of them, as it would be typed.
pub(crate) fn write(value: &Value) -> String {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let word = |run: &[Value]| match run {
        [first, _, _, ..] if !first.is_array() => format!("{}*{}", show(first), run.len()),
        _ => run.iter().map(show).collect::<Vec<_>>().join(", "),
    };
    items.chunk_by(|a, b| show(a) == show(b)).map(word).collect::<Vec<_>>().join(", ")
}

use crate::support::file;
use crate::text;

/// How many calls are left of those with these arguments, to a function whose `size` operations an argument of
/// `false` skips.
fn calls_left(attributes: &str, size: usize, arguments: &[&str]) -> usize {
    let steps: String = (0..size).map(|at| format!("  %x{} = mul i32 %x{at}, %x{at}\n", at + 1)).collect();
    let call = |(at, argument)| format!("  %y{} = call i32 @callee(i32 %y{at}, i1 {argument})\n", at + 1);
    let (calls, count): (String, _) = (arguments.iter().enumerate().map(call).collect(), arguments.len());
    let ir = format!(
        "define internal i32 @callee(i32 %x0, i1 %works) {attributes} {{
           br i1 %works, label %work, label %skip
         work:\n{steps}  ret i32 %x{size}
         skip:\n  ret i32 7
         }}
         define i32 @caller(i32 %y0, i1 %c) {{\n{calls}  ret i32 %y{count}\n}}"
    );
    let name = format!("inline-{}-{size}-{}.ll", attributes.len(), arguments.concat());
    let listing = text(&[&file(&name, ir), "-o", "-"], "gfx900");
    listing.matches("callee@rel32@lo").count().min(1) * listing.lines().filter(|line| is_call(line)).count()
}

fn is_call(line: &str) -> bool {
    line.contains("s_swappc") || line.contains("s_setpc") && !line.contains("s[30:31]")
}

#[test]
fn a_function_that_allows_it_is_inlined_where_that_pays() {
    const ALLOWS: &str = "\"gfxc-inline\"";
    assert_eq!(calls_left("", 3, &["%c"]), 1, "plain IR keeps its calls");
    assert_eq!(calls_left(&format!("{ALLOWS} noinline"), 3, &["%c"]), 1);
    assert_eq!(calls_left(ALLOWS, 100, &["%c", "%c"]), 0, "it is small");
    assert_eq!(calls_left(ALLOWS, 700, &["%c", "%c"]), 2, "it is large");
    assert_eq!(calls_left(ALLOWS, 700, &["%c"]), 0, "it has one call");
    assert_eq!(calls_left(ALLOWS, 700, &["false", "true"]), 1, "a constant makes it small");
}

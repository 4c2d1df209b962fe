//! Links must keep opening for ever. Those in `links/` are real ones: add to them, and never edit one.

use gfxc_driver::Request;
use gfxc_driver::link::{State, decode, encode};

const ADD: &str = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";

fn message(link: &str) -> String {
    decode(link).expect_err(link).message
}

#[test]
fn a_version_1_link_from_the_command_line_opens() {
    let State { request, version, output_hash, .. } = decode(include_str!("links/v1-command-line.txt")).unwrap();
    assert_eq!((&*request.source, &*request.cpu, &*request.mattr), (ADD, "gfx1100", "+wavefrontsize64"));
    assert_eq!((request.opt_level, &*version, output_hash.is_some()), (1, "0.1.0", true));
}

#[test]
fn a_version_1_link_from_the_page_opens_with_its_view() {
    let State { request, view, .. } = decode(include_str!("links/v1-page.txt")).unwrap();
    assert!(request.source.contains("@ray_generation") && request.encodings);
    assert_eq!((request.recursion_depth, request.indirect_callees), (3, Some(vec!["bounce".into()])));
    assert_eq!((&*view.tab, view.ir_lines, view.assembly_lines), ("metadata", Some([6, 7]), Some([9, 9])));
    assert!(view.show_directives && view.hide_comments);
}

#[test]
fn a_state_survives_its_link_at_any_base() {
    let state = State::new(Request::new("; naïve ✓ \0\r\n"));
    for base in ["", "https://example.org/tools/gfxc/?from=docs"] {
        assert_eq!(decode(&format!("{base}{}", encode(state.clone()))).unwrap(), state);
    }
    let link = encode(state.clone());
    assert_eq!(decode(&format!("{}\n{}).", &link[..40], &link[40..])).unwrap(), state);
}

#[test]
fn a_plain_link_is_percent_encoded_and_keeps_its_plus() {
    let State { request, .. } =
        decode("#cpu=gfx90a&mattr=+xnack,-sramecc&later=1&ir=%25a%20%3D%0A&triple=amdgcn--").unwrap();
    assert_eq!(
        [request.source, request.cpu, request.mattr, request.triple],
        ["%a =\n", "gfx90a", "+xnack,-sramecc", "amdgcn--"]
    );
}

#[test]
fn every_cut_is_called_a_cut() {
    let link = encode(State::new(Request::new(ADD)));
    for length in 1..link.len() {
        assert!(message(&link[..length]).contains("cut off"), "{length}: {}", message(&link[..length]));
    }
}

#[test]
fn no_changed_character_gives_other_ir() {
    let link = encode(State::new(Request::new(ADD)));
    let mut garbled = 0;
    for index in "#v1.".len()..link.len() {
        for other in ["A", "z", "7", "!"] {
            match decode(&[&link[..index], other, &link[index + 1..]].concat()) {
                Ok(state) => assert_eq!(state.request.source, ADD),
                Err(error) => garbled += usize::from(error.message.contains("garbled")),
            }
        }
    }
    assert!(garbled > link.len());
}

#[test]
fn a_later_format_is_not_called_damaged() {
    assert!(message("#v2.abc").contains("newer version"));
}

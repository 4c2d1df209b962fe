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
fn a_version_1_link_from_the_page_opens_with_what_each_tab_held() {
    let State { request, view, .. } = decode(include_str!("links/v1-every-tab.txt")).unwrap();
    let (baseline, launch) = (view.baseline.unwrap(), view.launch.unwrap());
    assert_eq!((request.dynamic_lds_bytes, view.pass, &*baseline.cpu), (1024, 13, "gfx900"));
    assert!(baseline.source.contains("store volatile") && view.listing.contains("s_endpgm") && view.parts.is_empty());
    assert_eq!([0, 2].map(|index| &*launch.arguments[index].numbers), ["0.5", "100*64"]);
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

#[test]
fn a_link_survives_mail_chats_and_redirects() {
    let escape =
        |text: &str| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string();
    let source = "declare void @f()";
    let mut request = Request::new(source);
    request.cpu = "gfx942".into();
    for fragment in [
        encode(State::new(request.clone())),
        "#cpu=gfx942&ir=declare%20void%20%40f()".into(),
        "#ir=declare%20void%20%40f()&cpu=gfx942".into(),
    ] {
        let link = format!("https://example.org/{fragment}");
        let wrapped = |between: &str| link.as_bytes().chunks(11).collect::<Vec<_>>().join(between.as_bytes());
        for changed in [
            format!("{link})."),
            format!("<{link}>"),
            format!("[a link]({link})"),
            String::from_utf8(wrapped("\r\n")).unwrap(),
            String::from_utf8(wrapped("\n> ")).unwrap(),
            format!("https://example.org/#{}", escape(&fragment[1..])),
            format!("https://mail.example/?url={}&data=05", escape(&link)),
        ] {
            assert_eq!(decode(&changed).map(|state| state.request), Ok(request.clone()), "{changed}");
        }
    }
}

#[test]
fn a_link_that_inflates_a_thousandfold_is_refused() {
    let link = encode(State::new(Request::new(" ".repeat(9 << 20))));
    assert!(link.len() < 20_000 && message(&link).contains("limit of 8 MiB"));
}

#[test]
fn random_states_survive_their_links() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = |longest: usize| -> String {
            let last = if rng.bool() { '\x7f' } else { char::MAX };
            (0..rng.usize(..longest)).map(|_| rng.char(..=last)).collect()
        };
        let mut state = State::new(Request::new(text(2000)));
        (state.request.cpu, state.request.mattr, state.view.tab) = (text(9), text(20), text(9));
        state.request.indirect_callees = Some(vec![text(9), text(9)]);
        (state.request.recursion_depth, state.output_hash) = (rng.u32(..), rng.bool().then(|| rng.u32(..)));
        assert_eq!(decode(&encode(state.clone())), Ok(state));
    }
}

#[test]
fn a_links_parts_have_a_checksum_of_their_own() {
    let mut state = State::new(Request::new(ADD));
    state.view.parts.insert("run".into(), r#"{"numbers":"1, 2, 3, 5, 8, 13"}"#.into());
    let link = encode(state.clone());
    assert_eq!(decode(&link).as_ref(), Ok(&state));
    for index in "#v1.".len()..link.len() {
        if let Ok(read) = decode(&[&link[..index], "A", &link[index + 1..]].concat()) {
            assert_eq!(read.view.parts, state.view.parts);
        }
    }
}

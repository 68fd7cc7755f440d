//! Files as people save and pack them.

use std::{
    io::{self, Seek, Write},
    process::Command,
};

use rookery_text::{Container, TextError, TextReader, composed};

fn decoded(bytes: &[u8]) -> io::Result<String> {
    io::read_to_string(TextReader::new(bytes))
}

#[test]
fn each_line_is_read_in_its_own_encoding() {
    let joined = b"[White \"\x8aimon\"]\r[Black \"Jos\xc3\xa9\"]\n[Black \"S\xf8ren\"]\r\n\
                   [White \"\xca\xe0\xf0\xef\xee\xe2\"]\n1\x85e5 \xb1 \xbd-\xbd\n\xff";
    let text = "[White \"Šimon\"]\r[Black \"José\"]\n[Black \"Søren\"]\r\n[White \"Карпов\"]\n1…e5 ± ½-½\nÿ";
    assert_eq!(decoded(joined).unwrap(), text);
}

#[test]
fn a_byte_order_mark_names_the_encoding_and_is_dropped() {
    let units = || "\u{feff}José\n♘".encode_utf16();
    let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
    for bytes in ["\u{feff}José\n♘".as_bytes(), &little, &big] {
        assert_eq!(decoded(bytes).unwrap(), "José\n♘");
    }
}

#[test]
fn a_letter_is_never_cut_at_the_end_of_a_chunk() {
    let text = "éééééé\n".repeat(100_000);
    assert!(decoded(text.as_bytes()).unwrap() == text);
}

#[test]
fn a_program_and_an_endless_line_are_refused_but_a_nul_at_a_line_end_is_not() {
    let program = decoded(b"\x7fELF\x02\x01\0\0\x03").unwrap_err();
    assert!(matches!(TextError::within(&program), Some(TextError::Binary)));
    let endless = io::read_to_string(TextReader::new(io::repeat(b'x'))).unwrap_err();
    assert!(matches!(TextError::within(&endless), Some(TextError::LongLine)));
    assert_eq!(decoded(b"a\0\0\nb").unwrap(), "a\0\0\nb");
}

#[test]
#[ignore = "needs zstd, xz and bzip2"]
fn what_each_packer_writes_is_unpacked_whole_when_two_files_are_joined() {
    let mut plain = tempfile::NamedTempFile::new().unwrap();
    plain.write_all(b"1. e4 *\n").unwrap();
    for packer in ["cat", "gzip", "zstd", "pzstd", "xz", "bzip2"] {
        let mut file = tempfile::tempfile().unwrap();
        for _ in 0..2 {
            let mut command = Command::new(packer);
            command.stdin(plain.reopen().unwrap()).stdout(file.try_clone().unwrap());
            assert!(command.status().expect("scripts/test installs it").success());
        }
        file.rewind().unwrap();
        let mut container = Container::open(file).unwrap();
        assert_eq!(container.is_packed(), packer != "cat");
        let member = &container.members(|_| true)[0];
        assert_eq!(
            io::read_to_string(container.read(member).unwrap()).unwrap(),
            "1. e4 *\n".repeat(2)
        );
    }
}

#[test]
fn two_spellings_of_a_name_compose_to_one() {
    assert_eq!(composed("Jose\u{301}"), "Jos\u{e9}");
}

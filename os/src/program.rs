//! What the header of a compiled program says.

use std::{fs::File, io::Read, path::Path};

use object::Endianness;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::FileHeader;

/// The header of a compiled program or library.
pub struct Header {
    /// The platform that the file is built for, as in `x86_64-linux`. `None` for an unknown one.
    pub platform: Option<String>,
    pub(crate) is_32_bit: bool,
}

impl Header {
    /// Reads a file's ELF header. Returns `None` for any other file, such as a script.
    pub fn read(path: &Path) -> Option<Self> {
        let mut start = [0; size_of::<FileHeader64<Endianness>>()];
        File::open(path).ok()?.read_exact(&mut start).ok()?;
        Self::parse::<FileHeader64<_>>(&start).or_else(|| Self::parse::<FileHeader32<_>>(&start))
    }

    fn parse<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Self> {
        let header = H::parse(bytes).ok()?;
        let architecture = match header.e_machine(header.endian().ok()?) {
            elf::EM_X86_64 => Some("x86_64"),
            elf::EM_AARCH64 => Some("aarch64"),
            elf::EM_386 => Some("x86"),
            elf::EM_ARM => Some("arm"),
            elf::EM_RISCV => Some("riscv64"),
            elf::EM_PPC64 => Some("powerpc64"),
            elf::EM_S390 => Some("s390x"),
            elf::EM_LOONGARCH => Some("loongarch64"),
            _ => None,
        };
        let is_freebsd = header.e_ident().os_abi == elf::ELFOSABI_FREEBSD;
        let system = if is_freebsd { "freebsd" } else { "linux" };
        let platform = architecture.map(|architecture| format!("{architecture}-{system}"));
        Some(Self { platform, is_32_bit: header.is_class_32() })
    }
}

#[test]
fn this_program_is_built_for_this_machine() {
    let header = Header::read(&std::env::current_exe().unwrap()).unwrap();
    assert_eq!(header.platform, Some(crate::machine::platform()));
}

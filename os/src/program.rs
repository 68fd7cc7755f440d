//! Finding programs, and what the header of a compiled one says.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::pe::ImageNtHeaders;
use object::read::{elf::FileHeader, macho::MachHeader};
use object::{Endianness, LittleEndian, macho, pe};

use crate::file::is_executable;

/// Debian installs engines in this folder, and leaves it out of root's `PATH`.
const GAMES_FOLDER: &str = "/usr/games";
/// Enough for each format's header, wherever a linker puts it.
const HEADER_BYTES: u64 = 4_096;

/// Returns the installed program of this name.
pub fn find_installed(name: &str) -> Option<PathBuf> {
    let in_path = |name| which::which_all(name).ok()?.find(|path| is_installed_program(path));
    let games = || which::which_in(name, Some(GAMES_FOLDER), "").ok();
    // Python's installer for Windows makes no `python3`.
    let python = || in_path("python").filter(|_| cfg!(windows) && name == "python3");
    in_path(name).or_else(games).or_else(python)
}

/// Returns whether a file in a folder of `PATH` is a program. Windows puts empty files there, such as
/// `python3.exe`, that only open its store.
pub fn is_installed_program(path: &Path) -> bool {
    is_executable(path) && path.metadata().is_ok_and(|file| file.len() > 0)
}

/// Returns whether a user may name a file as an engine's program. On Windows, that includes one that
/// is compiled for another system's workers.
pub fn is_program(path: &Path) -> bool {
    is_executable(path) || cfg!(windows) && Header::read(path).is_some()
}

/// Returns whether a whole command, spaces and all, is the path of a file from `dir`.
pub fn names_a_file(dir: &Path, command: &str) -> bool {
    ["", EXE_SUFFIX].iter().any(|suffix| dir.join(format!("{command}{suffix}")).is_file())
}

/// Returns the name that a program has on every system: without the `.exe` of Windows.
pub fn without_exe_suffix(name: &str) -> &str {
    match name.split_at_checked(name.len().saturating_sub(EXE_SUFFIX.len())) {
        Some((stem, suffix)) if suffix.eq_ignore_ascii_case(EXE_SUFFIX) => stem,
        _ => name,
    }
}

/// Returns the name by which commands call an installed program, which [`find_installed`] finds again.
pub fn command_name(program: &Path) -> String {
    match without_exe_suffix(&program.file_name().unwrap_or_default().to_string_lossy()) {
        "python" if cfg!(windows) => "python3".into(),
        name => name.into(),
    }
}

/// The header of a compiled program or library.
pub struct Header {
    /// The platform that the file is built for, as in `x86_64-linux`. `None` for an unknown one.
    pub platform: Option<String>,
    pub is_32_bit: bool,
}

impl Header {
    /// Reads a file's ELF, PE or Mach-O header. Returns `None` for any other file, such as a script.
    pub fn read(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        File::open(path).ok()?.take(HEADER_BYTES).read_to_end(&mut start).ok()?;
        Self::of_elf::<FileHeader64<_>>(&start)
            .or_else(|| Self::of_elf::<FileHeader32<_>>(&start))
            .or_else(|| Self::of_pe::<pe::ImageNtHeaders64>(&start))
            .or_else(|| Self::of_pe::<pe::ImageNtHeaders32>(&start))
            .or_else(|| Self::of_mach_o(&start))
    }

    fn of_pe<H: ImageNtHeaders>(bytes: &[u8]) -> Option<Self> {
        let mut offset = pe::ImageDosHeader::parse(bytes).ok()?.nt_headers_offset().into();
        let (header, _) = H::parse(bytes, &mut offset).ok()?;
        let platform = match header.file_header().machine.get(LittleEndian) {
            pe::IMAGE_FILE_MACHINE_AMD64 => "x86_64-windows",
            pe::IMAGE_FILE_MACHINE_ARM64 => "aarch64-windows",
            pe::IMAGE_FILE_MACHINE_I386 => "x86-windows",
            _ => "windows",
        };
        Some(Self { platform: Some(platform.into()), is_32_bit: !header.is_type_64() })
    }

    fn of_mach_o(bytes: &[u8]) -> Option<Self> {
        let header = macho::MachHeader64::<Endianness>::parse(bytes, 0).ok()?;
        let platform = match header.cputype(header.endian().ok()?) {
            macho::CPU_TYPE_X86_64 => Some("x86_64-macos".into()),
            macho::CPU_TYPE_ARM64 => Some("aarch64-macos".into()),
            _ => None,
        };
        Some(Self { platform, is_32_bit: false })
    }

    fn of_elf<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Self> {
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

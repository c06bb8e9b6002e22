//! The image that the ESP32's boot ROM loads from offset 0x1000 of the flash.

use std::ops::Range;
use tamarack::output::{Image, LinkError};

const MAGIC: u8 = 0xe9;
const MOST_SEGMENTS: usize = 16;
/// Two data lines, which every module has.
const FLASH_MODE: u8 = 2;
/// 4 MiB at 40 MHz.
const FLASH_SIZE_AND_SPEED: u8 = 0x20;
/// No write-protect pin and default drive strengths; the chip, which is the ESP32, in any revision;
/// and that a hash follows.
const EXTENDED_HEADER: [u8; 16] = [0xee, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0, 0, 0, 0, 1];
const CHECKSUM_SEED: u8 = 0xef;

/// The data and instruction RAM that the ROM does not use itself while it loads.
const LOADABLE: [Range<u64>; 2] = [0x3ffb_0000..0x3ffe_0000, 0x4008_0000..0x400a_0000];

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, LinkError> {
    let segments: Vec<_> = image.sections.iter().filter(|it| !it.bytes.is_empty()).collect();
    if segments.len() > MOST_SEGMENTS {
        return Err(LinkError::Format(format!(
            "an ESP32 image has at most {MOST_SEGMENTS} sections"
        )));
    }
    let mut file = vec![MAGIC, segments.len() as u8, FLASH_MODE, FLASH_SIZE_AND_SPEED];
    file.extend((image.entry as u32).to_le_bytes());
    file.extend(EXTENDED_HEADER);
    for segment in &segments {
        let (start, end) = (segment.load_address, segment.load_address + segment.size);
        if !LOADABLE.iter().any(|ram| ram.start <= start && end <= ram.end) {
            let name = &segment.name;
            let cause = format!("the boot ROM cannot load {name:?} at {start:#x}..{end:#x}");
            return Err(LinkError::Format(cause));
        }
        file.extend([start as u32, segment.size as u32].map(u32::to_le_bytes).as_flattened());
        file.extend(&segment.bytes);
    }
    // The checksum is the last byte of a block of sixteen.
    file.resize(file.len() | 15, 0);
    file.push(segments.iter().flat_map(|it| &it.bytes).fold(CHECKSUM_SEED, |sum, byte| sum ^ byte));
    file.extend(hmac_sha256::Hash::hash(&file));
    Ok(file)
}

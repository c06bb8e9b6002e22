//! UF2, the file that is copied to a Pico's USB drive.

use tamarack::output::{Image, LinkError};

const START_MAGIC: [u32; 2] = [0x0a32_4655, 0x9e5d_5157];
const END_MAGIC: u32 = 0x0ab1_6f30;
const HAS_FAMILY: u32 = 0x2000;
const FAMILY_RP2040: u32 = 0xe48b_ff56;
const BLOCK_BYTES: usize = 512;
/// The boot ROM takes only whole flash pages.
const PAGE_BYTES: usize = 256;
/// It erases by sectors, and goes wrong unless the pages start at one and leave no gap.
const SECTOR_BYTES: u64 = 4096;

pub(super) fn encode(image: &Image) -> Result<Vec<u8>, LinkError> {
    let (start, flash) = image.to_blob()?;
    if !start.is_multiple_of(SECTOR_BYTES) {
        return Err(LinkError::Format(format!("{start:#x} is not the start of a flash sector")));
    }
    let count = flash.len().div_ceil(PAGE_BYTES) as u32;
    let mut file = Vec::new();
    for (index, page) in (0..).zip(flash.chunks(PAGE_BYTES)) {
        let (end, size) = (file.len() + BLOCK_BYTES, PAGE_BYTES as u32);
        let header = [HAS_FAMILY, start as u32 + index * size, size, index, count, FAMILY_RP2040];
        file.extend(START_MAGIC.into_iter().chain(header).flat_map(u32::to_le_bytes));
        file.extend(page);
        file.resize(end - 4, 0);
        file.extend(END_MAGIC.to_le_bytes());
    }
    Ok(file)
}

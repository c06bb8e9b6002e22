//! Choosing a target and a board, and fitting the board's memory to the options.

use crate::{CompileArgs, Error};
use tamarack::output::{Board, Contents, Layout};
use tamarack::{Target, isa};

pub(crate) fn choose(args: &CompileArgs) -> Result<(Target, Board), Error> {
    let refused = |error: isa::LookupError| Error::Refused(error.to_string());
    let target = match (&args.target, &args.board) {
        (Some(triple), _) => isa::lookup(triple).map_err(refused)?,
        (None, None) => isa::host().map_err(refused)?,
        (None, Some(name)) => target_with_board(name)?,
    };
    let boards = target.machine().boards();
    let wanted = |board: &&Board| args.board.as_ref().is_none_or(|name| name == board.name);
    let mut board = boards.iter().find(wanted).cloned().ok_or_else(|| {
        let names = list(boards.iter().map(|board| board.name));
        Error::Refused(format!("{} has no such board; it has {names}", target.triple()))
    })?;
    resize(&mut board.layout, args)?;
    Ok((target, board))
}

/// The target that a board implies.
fn target_with_board(name: &str) -> Result<Target, Error> {
    let has_board = |target: &Target| target.machine().boards().iter().any(|it| it.name == name);
    let targets: Vec<_> = isa::all().into_iter().filter(has_board).collect();
    match &targets[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::Refused(format!("there is no board named {name:?}"))),
        several => {
            let triples = list(several.iter().map(Target::triple));
            Err(Error::Refused(format!("`--board {name}` needs a `--target`: one of {triples}")))
        }
    }
}

fn resize(layout: &mut Layout, args: &CompileArgs) -> Result<(), Error> {
    for memory in &args.memory {
        let regions = &mut layout.regions;
        let Some(region) = regions.iter_mut().find(|it| it.name.eq_ignore_ascii_case(&memory.name))
        else {
            let (name, names) = (&memory.name, list(regions.iter().map(|it| &it.name)));
            return Err(Error::Refused(format!("the board has no {name:?}; it has {names}")));
        };
        (region.start, region.size) = (memory.start.unwrap_or(region.start), memory.size);
    }
    for contents in layout.regions.iter_mut().flat_map(|region| &mut region.contents) {
        let (Contents::Reserved { name, .. } | Contents::Rest { name, .. }) = contents else {
            continue;
        };
        if let ("heap", Some(size), _) | ("stack", _, Some(size)) = (&**name, args.heap, args.stack)
        {
            *contents = Contents::Reserved { name: name.clone(), size };
        }
    }
    Ok(())
}

pub(crate) fn list(items: impl Iterator<Item: ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

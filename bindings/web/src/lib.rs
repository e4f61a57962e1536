//! The library, as the web page calls it. `page/library.js` is the other side.
//!
//! A call is a [`Request`] in JSON, followed by the bytes of a level file. It is answered with
//! messages in JSON: any number of `progress`, and then an `answer` or an `error`. No call leaves
//! anything behind for the next.
#![cfg(target_family = "wasm")]

mod levels;
mod play;
mod solve;

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sokolean::{Collection, Entry, Level};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Read(levels::Read),
    Draw(levels::Draw),
    Save(levels::Save),
    Play(play::Play),
    Solve(solve::Solve),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Message<T> {
    Progress(T),
    Answer(T),
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// The page reads the bytes before it returns.
    safe fn receive(bytes: *const u8, length: usize);
}

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes room for the next call's bytes, which the page then writes there.
#[unsafe(no_mangle)]
extern "C" fn input(length: usize) -> *mut u8 {
    INPUT.set(vec![0; length]);
    INPUT.with_borrow_mut(Vec::as_mut_ptr)
}

/// Answers the call whose request takes so many of those bytes.
#[unsafe(no_mangle)]
extern "C" fn call(request_length: usize) {
    std::panic::set_hook(Box::new(|panic| fail(&format!("internal error: {panic}"))));
    let mut request = INPUT.take();
    let file = request.split_off(request_length);
    if let Err(error) = answer(&request, file) {
        fail(&error.to_string());
    }
}

fn answer(request: &[u8], file: Vec<u8>) -> Result<()> {
    match serde_json::from_slice(request)? {
        Request::Read(read) => send(Message::Answer(read.answer(&collection(file)?)?)),
        Request::Draw(draw) => send(Message::Answer(draw.answer()?)),
        Request::Save(save) => send(Message::Answer(save.answer(entry(file)?)?)),
        Request::Play(play) => send(Message::Answer(play.answer(&level(file)?)?)),
        Request::Solve(solve) => {
            let progress = &mut |standing| send(Message::Progress(standing));
            send(Message::Answer(solve.answer(&level(file)?, progress)?));
        }
    }
    Ok(())
}

fn collection(file: Vec<u8>) -> Result<Collection> {
    Ok(Collection::from_bytes(levels::FILE, file).map_err(|fault| fault.reason())?)
}

fn entry(file: Vec<u8>) -> Result<Entry> {
    Ok(collection(file)?.get(1).expect("a collection has a level"))
}

fn level(file: Vec<u8>) -> Result<Level> {
    Ok(entry(file)?.level.map_err(|fault| fault.reason())?)
}

fn fail(reason: &str) {
    send(json!({ "error": reason }));
}

fn send(message: impl Serialize) {
    let json = serde_json::to_vec(&message).expect("a message is plain data");
    receive(json.as_ptr(), json.len());
}

//! The GIF, decoded as a viewer would.

use sokolean::{Animation, Level, RenderError, Route};

use crate::{Desk, ROUTE, XSB};

const AMBER: [u8; 3] = [0xf2, 0xa9, 0x3b];
const GREEN: [u8; 3] = [0x3d, 0xbd, 0x7d];
const BLUE: [u8; 3] = [0x3b, 0x82, 0xf6];

/// The picture on show, without its footer.
struct Board {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Board {
    /// The middle of all that has about this colour.
    fn centre(&self, colour: [u8; 3]) -> Option<[f64; 2]> {
        let is_near = |pixel: &[u8; 3]| pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 8);
        let found: Vec<_> = (0..self.pixels.len()).filter(|&i| is_near(&self.pixels[i])).collect();
        let mean = |sum: usize| sum as f64 / found.len() as f64;
        let x = found.iter().map(|index| index % self.width).sum();
        let y = found.iter().map(|index| index / self.width).sum();
        (!found.is_empty()).then(|| [mean(x), mean(y)])
    }
}

/// Shows each frame to `watch`, and returns the picture's size.
fn decode(bytes: &[u8], mut watch: impl FnMut(&Board)) -> [usize; 2] {
    let mut options = gif::DecodeOptions::new();
    options.check_frame_consistency(true);
    let mut decoder = options.read_info(bytes).unwrap();
    let palette = decoder.global_palette().unwrap().as_chunks::<3>().0.to_vec();
    let [width, height] = [decoder.width(), decoder.height()].map(usize::from);
    let mut board = Board { width, pixels: vec![[0; 3]; width * (height - 60)] };
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        assert!(frame.delay >= 2 && frame.dispose == gif::DisposalMethod::Keep);
        for (row, indices) in frame.buffer.chunks(frame.width.into()).enumerate() {
            let start = (usize::from(frame.top) + row) * width + usize::from(frame.left);
            for (pixel, &index) in board.pixels.iter_mut().skip(start).zip(indices) {
                if frame.transparent != Some(index) {
                    *pixel = palette[usize::from(index)];
                }
            }
        }
        watch(&board);
    }
    [width, height]
}

fn export(level: &str, route: &str) -> Vec<u8> {
    let desk = Desk::new().with("a.xsb", level).with("route.txt", route);
    desk.run("export a.xsb --route-file route.txt -o a.gif").exits(0);
    std::fs::read(desk.path("a.gif")).unwrap()
}

#[test]
fn the_moves_go_by_at_the_chosen_speed() {
    let desk = Desk::new();
    for (speed, hundredths) in [(2, 1500), (30, 100)] {
        let route = "rl".repeat(12) + ROUTE;
        desk.run(&format!("export level.xsb --route {route} --speed {speed} -o a.gif")).exits(0);
        let mut decoder =
            gif::Decoder::new(std::fs::File::open(desk.path("a.gif")).unwrap()).unwrap();
        let delays = std::iter::from_fn(|| Some(decoder.read_next_frame().unwrap()?.delay));
        assert_eq!(delays.skip(1).take(30).sum::<u16>(), hundredths);
    }
    desk.run("export level.xsb --speed 2 -o a.txt").exits(2).says(".gif");
}

#[test]
fn there_is_a_frame_for_the_start_and_each_move_and_it_shows_that_move() {
    let mut frames = Vec::new();
    decode(&export(XSB, ROUTE), |board| {
        frames.push([BLUE, AMBER, GREEN].map(|it| board.centre(it)))
    });
    assert_eq!(frames.len(), ROUTE.len() + 1);

    let start = frames[0][0].unwrap();
    let square = |at: [f64; 2]| [0, 1].map(|axis| ((at[axis] - start[axis]) / 48.0).round() as i32);
    let player: Vec<_> = frames.iter().map(|frame| square(frame[0].unwrap())).collect();
    assert_eq!(player, [[0, 0], [1, 0], [2, 0], [3, 0], [2, 0], [1, 0], [1, 1], [2, 1], [3, 1]]);
    let boxes = |frame: usize| [1, 2].map(|colour| frames[frame][colour].map(square));
    assert_eq!(boxes(2)[1], None);
    assert_eq!(boxes(3), [Some([2, 1]), Some([4, 0])]);
    assert_eq!(boxes(8)[0], None);
}

#[test]
fn a_level_that_begins_solved_has_one_frame() {
    let mut frames = 0;
    decode(&export("####\n#@*#\n####\n", ""), |_| frames += 1);
    assert_eq!(frames, 1);
}

#[test]
fn a_tall_level_fits_a_screen_and_ends_as_a_picture_of_its_end_would() {
    let level = |first, last| format!("###\n#{first}#\n{}{last}###\n", "# #\n".repeat(300));
    let (mut frames, mut end, mut still) = (0, Vec::new(), Vec::new());
    let [width, height] = decode(&export(&level('@', "#$#\n#.#\n"), "301d"), |board| {
        frames += 1;
        if frames == 302 {
            end = board.pixels.clone();
        }
    });
    decode(&export(&level(' ', "#@#\n#*#\n"), ""), |board| still = board.pixels.clone());
    assert_eq!(frames, 302);
    assert!(width <= 1280 && height <= 800, "{width} x {height}");
    assert!(end == still, "a frame left something behind");
}

#[test]
fn a_route_of_another_level_is_an_error_value() {
    let route = Route::parse(&XSB.parse().unwrap(), ROUTE).unwrap();
    let other: Level = "#####\n#@$.#\n#####".parse().unwrap();
    assert!(matches!(Animation::new(&other, &route), Err(RenderError::Illegal { step: 2, .. })));
}

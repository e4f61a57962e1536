//! The list of bounds, and the types that have a field for each.

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, LowerBound};
use crate::board::{Cost, Mover, Square, Stance, Terrain};

/// Where a bound's tables and settings are kept.
pub trait Listed: LowerBound {
    fn tables(tables: &Tables) -> &Option<Self>;
    fn tables_mut(tables: &mut Tables) -> &mut Option<Self>;
    fn settings(config: &BoundSettings) -> &Self::Settings;
    fn settings_mut(config: &mut BoundSettings) -> &mut Self::Settings;
}

macro_rules! lower_bounds {
    ($($module:ident::$bound:ident,)*) => {
        #[derive(Default)]
        pub struct Tables {
            $($module: Option<super::$module::$bound>,)*
        }

        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct BoundSettings {
            $(#[serde(flatten)] pub $module: <super::$module::$bound as LowerBound>::Settings,)*
        }

        $(impl Listed for super::$module::$bound {
            fn tables(tables: &Tables) -> &Option<Self> {
                &tables.$module
            }

            fn tables_mut(tables: &mut Tables) -> &mut Option<Self> {
                &mut tables.$module
            }

            fn settings(config: &BoundSettings) -> &Self::Settings {
                &config.$module
            }

            fn settings_mut(config: &mut BoundSettings) -> &mut Self::Settings {
                &mut config.$module
            }
        })*

        /// A cursor for each bound that has tables. Together they give the greatest bound.
        pub struct Cursors<'a> {
            $($module: Option<<super::$module::$bound as LowerBound>::Cursor<'a>>,)*
        }

        impl<'a> Cursors<'a> {
            pub fn new(tables: &'a Tables, terrain: &Terrain) -> Self {
                Self { $($module: tables.$module.as_ref().map(|bound| bound.cursor(terrain)),)* }
            }
        }

        impl Cursor for Cursors<'_> {
            #[inline(always)]
            fn enter(&mut self, stances: &[Stance]) {
                $(if let Some(cursor) = &mut self.$module {
                    cursor.enter(stances);
                })*
            }

            #[inline(always)]
            fn stay(&mut self, mover: &Mover) {
                $(if let Some(cursor) = &mut self.$module {
                    cursor.stay(mover);
                })*
            }

            #[inline(always)]
            fn shift(&mut self, mover: &Mover, from: Stance, to: Stance) -> bool {
                $(if let Some(cursor) = &mut self.$module && !cursor.shift(mover, from, to) {
                    return false;
                })*
                true
            }

            #[inline(always)]
            fn at(&mut self, mover: &Mover, player: Square) -> Estimates {
                let mut greatest = [0; 2];
                $(if let Some(cursor) = &mut self.$module {
                    let [forward, backward] = cursor.at(mover, player);
                    greatest = [greatest[0].max(forward.get()), greatest[1].max(backward.get())];
                })*
                [Cost::new(greatest[0]), Cost::new(greatest[1])]
            }
        }

        /// An array of the expression's value for each bound, with the name standing for its type.
        macro_rules! for_each_bound {
            ($name:ident => $value:expr) => {
                [$({
                    type $name = crate::bound::$module::$bound;
                    $value
                },)*]
            };
        }
        pub(super) use for_each_bound;
    };
}

// From the cheapest to the dearest. Short memory goes to the first, and the last grows first.
lower_bounds! {
    matching::Matching,
    corridors::Corridors,
    tour::Tour,
    round_trip::RoundTrip,
    pattern_database::PatternDatabase,
    occupancy::Occupancy,
}

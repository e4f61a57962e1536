//! The list of bounds, and the types that have a field for each.

use serde::{Deserialize, Serialize};

use super::lower_bound::{Cursor, Estimates, LowerBound};
use crate::board::{Cost, Mover, Square, Stance};

/// Where a bound's tables are kept, and whether it is chosen.
pub trait Listed: LowerBound {
    fn tables(tables: &Tables) -> &Option<Self>;
    fn tables_mut(tables: &mut Tables) -> &mut Option<Self>;
    fn choice(choices: &mut Choices) -> &mut Option<bool>;
}

macro_rules! lower_bounds {
    ($($module:ident::$bound:ident,)*) => {
        #[derive(Default)]
        pub struct Tables {
            $($module: Option<super::$module::$bound>,)*
        }

        /// Whether each bound is in use, or `None` until it has been tried.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Choices {
            $(pub $module: Option<bool>,)*
        }

        $(impl Listed for super::$module::$bound {
            fn tables(tables: &Tables) -> &Option<Self> {
                &tables.$module
            }

            fn tables_mut(tables: &mut Tables) -> &mut Option<Self> {
                &mut tables.$module
            }

            fn choice(choices: &mut Choices) -> &mut Option<bool> {
                &mut choices.$module
            }
        })*

        /// A cursor for each bound that has tables. Together they give the greatest bound.
        pub struct Cursors<'a> {
            $($module: Option<<super::$module::$bound as LowerBound>::Cursor<'a>>,)*
        }

        impl<'a> Cursors<'a> {
            pub fn new(tables: &'a Tables) -> Self {
                Self { $($module: tables.$module.as_ref().map(LowerBound::cursor),)* }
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

// Short memory goes to the first.
lower_bounds! {
    matching::Matching,
    corridors::Corridors,
    potential::Potentials,
}

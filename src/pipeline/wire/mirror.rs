//! The conversions between a stored type and its type in memory.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::config::{AgentName, Role};
use crate::pipeline::{Recipient, RoleAssignments};
use crate::workspace::{CommitId, TreeId};

/// A type that the journal stores, with its conversions from and to its type in memory.
///
/// `mirror!` implements it for types of the same shape. Implement it by hand once the type in
/// memory has another.
pub(super) trait Wire {
    type Memory;

    fn store(value: Self::Memory) -> Self;
    fn load(self) -> Self::Memory;
}

/// Declares stored types whose fields and variants have the same names as those in memory.
/// `struct Stored = InMemory { … }` is written like a struct, and an enum's `Variant(name: Type)`
/// has a name for its value.
macro_rules! mirror {
    () => {};
    (
        $(#[$meta:meta])* struct $name:ident = $memory:ty {
            $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
        }
        $($rest:tt)*
    ) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub(super) struct $name { $($(#[$field_meta])* $field: $type,)* }

        impl Wire for $name {
            type Memory = $memory;

            fn store(value: $memory) -> Self {
                Self { $($field: Wire::store(value.$field),)* }
            }

            fn load(self) -> $memory {
                type Memory = $memory;
                Memory { $($field: self.$field.load(),)* }
            }
        }
        mirror! { $($rest)* }
    };
    (
        $(#[$meta:meta])* enum $name:ident = $memory:ty {
            $(
                $(#[$variant_meta:meta])* $variant:ident $(($value:ident: $inner:ty))?
                $({ $($(#[$field_meta:meta])* $field:ident: $type:ty),* })?,
            )*
        }
        $($rest:tt)*
    ) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        pub(super) enum $name {
            $($(#[$variant_meta])* $variant $(($inner))?
                $({ $($(#[$field_meta])* $field: $type),* })?,)*
        }

        impl Wire for $name {
            type Memory = $memory;

            fn store(value: $memory) -> Self {
                type Memory = $memory;
                match value {
                    $(Memory::$variant $(($value))? $({ $($field),* })? => Self::$variant
                        $((Wire::store($value)))? $({ $($field: Wire::store($field)),* })?,)*
                }
            }

            fn load(self) -> $memory {
                type Memory = $memory;
                match self {
                    $(Self::$variant $(($value))? $({ $($field),* })? => Memory::$variant
                        $(($value.load()))? $({ $($field: $field.load()),* })?,)*
                }
            }
        }
        mirror! { $($rest)* }
    };
}
pub(super) use mirror;

macro_rules! stored_as_is {
    ($($type:ty),*) => {
        $(impl Wire for $type {
            type Memory = Self;

            fn store(value: Self) -> Self {
                value
            }

            fn load(self) -> Self {
                self
            }
        })*
    };
}

stored_as_is!(bool, u8, u32, u64, usize, i32, f64, String, PathBuf, BTreeMap<String, String>);
// These are stored as they are too, since git, RFC 3339 or `karajan.toml` fixes their text.
stored_as_is!(TreeId, CommitId, Timestamp, Role, AgentName, RoleAssignments);
// This type is used for nothing but its event.
stored_as_is!(Recipient);

impl<T: Wire> Wire for Option<T> {
    type Memory = Option<T::Memory>;

    fn store(value: Self::Memory) -> Self {
        value.map(T::store)
    }

    fn load(self) -> Self::Memory {
        self.map(T::load)
    }
}

impl<T: Wire> Wire for Box<T> {
    type Memory = Box<T::Memory>;

    fn store(value: Self::Memory) -> Self {
        Box::new(T::store(*value))
    }

    fn load(self) -> Self::Memory {
        Box::new(T::load(*self))
    }
}

impl<T: Wire> Wire for Vec<T> {
    type Memory = Vec<T::Memory>;

    fn store(values: Self::Memory) -> Self {
        values.into_iter().map(T::store).collect()
    }

    fn load(self) -> Self::Memory {
        self.into_iter().map(T::load).collect()
    }
}

//! A macro for enums whose variants have fixed names in files and messages.

/// Declares an enum from lines such as `Chess = "chess",`, with a list `ALL` and a method `name`.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $Enum:ident {
        $($(#[$doc:meta])* $Variant:ident = $name:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $Enum { $($(#[$doc])* $Variant,)* }

        impl $Enum {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$Variant),*];

            /// Returns the name that files, records and messages use for this value.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$Variant => $name,)* }
            }
        }
    };
}
pub(crate) use named_enum;

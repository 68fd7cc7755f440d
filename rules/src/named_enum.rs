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

        #[allow(dead_code, reason = "not every enum needs both")]
        impl $Enum {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$Variant),*];

            /// Returns the name that files, records and messages use for this value.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$Variant => $name,)* }
            }
        }

        impl $crate::named_enum::Named for $Enum {
            const NAMED: &[(&str, Self)] = &[$(($name, Self::$Variant)),*];
        }
    };
}
pub(crate) use named_enum;

/// An enum that [`named_enum`] declares.
pub(crate) trait Named: Copy + PartialEq + 'static {
    /// Every value, after its name.
    const NAMED: &[(&str, Self)];
}

//! One SQL statement with its parameters, as Diesel runs it on any database.
//!
//! Each query is written once, in the SQL that SQLite and PostgreSQL share. Diesel's typed builder
//! is not used, because it cannot write one upsert for both. Its `sql_query` is not used either,
//! because it prepares its statement again at every call.

use diesel::QueryResult;
use diesel::backend::Backend;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, Binary, Bool, Double, HasSqlType, Text, Untyped};

use super::value::Value;

/// A null changes a statement's text. With more parameters than this, the variants would fill the
/// cache of prepared statements.
const MAX_CACHED_WITH_NULLS: usize = 12;

/// In `sql`, `?` stands for the next value and `?2` for the second.
pub struct Statement<'a> {
    pub sql: &'a str,
    pub values: &'a [Value],
}

impl Query for Statement<'_> {
    type SqlType = Untyped;
}

impl QueryId for Statement<'_> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<C> diesel::RunQueryDsl<C> for Statement<'_> {}

impl<DB> QueryFragment<DB> for Statement<'_>
where
    DB: Backend + HasSqlType<Bool>,
    bool: ToSql<Bool, DB>,
    i64: ToSql<BigInt, DB>,
    f64: ToSql<Double, DB>,
    str: ToSql<Text, DB>,
    [u8]: ToSql<Binary, DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        let mut pieces = self.sql.split('?');
        out.push_sql(pieces.next().unwrap_or_default());
        for (position, piece) in pieces.enumerate() {
            let rest = piece.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let number = piece[..piece.len() - rest.len()].parse().unwrap_or(position + 1);
            match &self.values[number - 1] {
                Value::Bool(flag) => out.push_bind_param::<Bool, _>(flag)?,
                Value::Integer(number) => out.push_bind_param::<BigInt, _>(number)?,
                Value::Real(number) => out.push_bind_param::<Double, _>(number)?,
                Value::Text(text) => out.push_bind_param::<Text, str>(text)?,
                Value::Blob(bytes) => out.push_bind_param::<Binary, [u8]>(bytes)?,
                // A bound null would need a type.
                Value::Null => {
                    if self.values.len() > MAX_CACHED_WITH_NULLS {
                        out.unsafe_to_cache_prepared();
                    }
                    out.push_sql("NULL");
                }
            }
            out.push_sql(rest);
        }
        Ok(())
    }
}

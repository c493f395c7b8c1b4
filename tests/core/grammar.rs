//! Tokens and times, one by one.

use std::collections::BTreeMap;

use gentle_status::time::Wall;
use gentle_status::token::{
    FreshTokens, ProducerToken, Role, SessionHash, ShortId, TokenError, TokensToWrite, Totals, Value,
};

#[test]
fn the_hash_is_the_one_that_a_real_session_carried() {
    assert_eq!(
        SessionHash::of("/home/user/s/a.jsonl").to_string(),
        "hAacMtTIBUSxGBWz-CZHkHvLhC9dni6qY-ZDCJs1vKc"
    );
}

#[test]
fn a_refusal_carries_its_reason() {
    let hash = SessionHash::of("s").to_string();
    let cases = [
        (ProducerToken::Work, format!("{hash}:1"), TokenError::FieldCount { expected: 3 }),
        (ProducerToken::Work, format!("{}:1:1", &hash[..40]), TokenError::BadHash),
        (ProducerToken::Work, format!("{hash}:01:1"), TokenError::BadCount),
        (ProducerToken::Work, format!("{hash}:+1:1"), TokenError::BadCount),
        (ProducerToken::Done, format!("{hash}:{}", "9".repeat(16)), TokenError::BadExpiry),
        (ProducerToken::Ask, format!("{hash}:{}:1", "q".repeat(65)), TokenError::BadId),
        (ProducerToken::Pending, format!("{hash}:gentle:1"), TokenError::ReservedRole),
        (ProducerToken::Roles, "What?,".to_owned(), TokenError::BadRole),
        (ProducerToken::Roles, "a,".repeat(257), TokenError::ListTooLong),
        (ProducerToken::Names, "\u{7}".to_owned(), TokenError::BadLabel),
    ];
    for (token, text, reason) in cases {
        assert_eq!(token.parse(&text), Err(reason), "{text}");
    }
    assert!(ProducerToken::Ask.parse(&format!("{hash}:{}:1", "q".repeat(64))).is_ok());
}

#[test]
fn nothing_that_herdr_would_change_can_be_a_value() {
    for text in ["", " a", "a ", "a\tb", &"語".repeat(81)] {
        assert_eq!(Value::new(text.to_owned()), None);
    }
    assert!(Value::new("語".repeat(80)).is_some() && ShortId::parse(&"q".repeat(23)).is_err());
    assert_eq!(
        [36, u32::MAX].map(|episode| ShortId::question(episode, 0xab).as_str().to_owned()),
        ["q10-000000ab", "q1z141z3-000000ab"]
    );
}

#[test]
fn the_largest_status_is_written_whole() {
    let (id, role) = (ShortId::parse(&"i".repeat(22)).ok(), Role::parse(&"r".repeat(32)).ok());
    let changes = Some(Totals { files: u64::MAX, added: u64::MAX, deleted: u64::MAX });
    let status = TokensToWrite {
        delegates: u16::MAX,
        pending: role.clone(),
        ask: id.clone(),
        review: id.clone(),
        error: id,
        changes,
        ..TokensToWrite::default()
    };
    let (session, now) = (SessionHash::of("s"), Wall(1_800_000_000_000));
    let tokens = status
        .patch(session, now)
        .into_iter()
        .filter_map(|(name, it)| Some((name.to_owned(), it?.as_str().to_owned())))
        .collect::<BTreeMap<_, _>>()
        .into();
    let read = FreshTokens::read(&tokens, Some(session), now);
    assert_eq!(
        (tokens.slots_used(), &read.dropped[..], read.pending, read.next_expiry),
        (7, &[][..], role, Some(Wall(now.0 + 55_000)))
    );
}

#[test]
fn a_question_a_review_and_an_error_are_each_read_as_themselves() {
    let (session, now) = (SessionHash::of("s"), Wall(1000));
    let read = |name: &str| {
        let tokens = BTreeMap::from([(name.to_owned(), format!("{session}:id:2000"))]).into();
        let fresh = FreshTokens::read(&tokens, Some(session), now);
        [fresh.ask.is_some(), fresh.review.is_some(), fresh.error.is_some()]
    };
    assert_eq!(read("gentle_ask_v1"), [true, false, false]);
    assert_eq!(read("gentle_review_v1"), [false, true, false]);
    assert_eq!(read("gentle_error_v1"), [false, false, true]);
}

#[test]
fn times_are_written_as_javascript_writes_them() {
    let cases = [
        (0, "1970-01-01T00:00:00.000Z"),
        (951_868_799_999, "2000-02-29T23:59:59.999Z"),
        (1_798_189_473_494, "2026-12-25T09:04:33.494Z"),
    ];
    assert_eq!(cases.map(|(millis, _)| Wall(millis).iso()), cases.map(|(_, text)| text));
}

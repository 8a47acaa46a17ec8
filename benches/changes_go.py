"""The changes to go-jose that are judged."""

from edits import Change, Changes, Edit

REQUIRE_EXPIRY_FIELD = """
	// RequireExpiry refuses a token that has no "exp" claim.
	RequireExpiry bool
"""
REQUIRE_EXPIRY = """
	if e.RequireExpiry && c.Expiry == nil {
		return ErrExpired
	}

"""
REQUIRE_EXPIRY_TESTS = """

func TestRequiredExpiryIsMissing(t *testing.T) {
	assert.Equal(t, ErrExpired, Claims{}.Validate(Expected{RequireExpiry: true}))
}

func TestRequiredExpiryIsPresent(t *testing.T) {
	c := Claims{Expiry: NewNumericDate(time.Unix(1700000000, 0))}
	assert.NoError(t, c.Validate(Expected{RequireExpiry: true}))
}
"""
KEYS_FOR_USE = """
// KeysForUse returns the keys that have the given use, or no stated use.
func (s *JSONWebKeySet) KeysForUse(use string) []JSONWebKey {
	var usable []JSONWebKey
	for _, key := range s.Keys {
		if key.Use == "" || key.Use == use {
			usable = append(usable, key)
		}
	}
	return usable
}

"""
KEYS_FOR_USE_TESTS = """

func TestKeysForUseLeavesOutOtherUses(t *testing.T) {
	set := JSONWebKeySet{Keys: []JSONWebKey{{KeyID: "a", Use: "enc"}, {KeyID: "b", Use: "sig"}}}
	assert.Equal(t, set.Keys[1:], set.KeysForUse("sig"))
}

func TestKeysForUseKeepsKeysWithNoUse(t *testing.T) {
	set := JSONWebKeySet{Keys: []JSONWebKey{{KeyID: "a"}}}
	assert.Equal(t, set.Keys, set.KeysForUse("sig"))
}
"""
NO_NEGATIVE_DATES = """
	if f < 0 {
		return ErrUnmarshalNumericDate
	}

"""

CHANGES = Changes(
    first=Change(
        "Let validation require an expiry",
        [
            Edit("jwt/validation.go", REQUIRE_EXPIRY_FIELD, "// Time matches"),
            Edit("jwt/validation.go", REQUIRE_EXPIRY, "if !e.Time.IsZero()"),
        ],
        [Edit("jwt/validation_test.go", REQUIRE_EXPIRY_TESTS)],
    ),
    second=Change(
        "Add KeysForUse",
        [Edit("jwk.go", KEYS_FOR_USE, "const rsaThumbprintTemplate")],
        [Edit("jwk_test.go", KEYS_FOR_USE_TESTS)],
    ),
    untested=Change(
        "Refuse a negative date", [Edit("jwt/claims.go", NO_NEGATIVE_DATES, "*n = NumericDate")], []
    ),
)

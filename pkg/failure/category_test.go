package failure_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
)

func TestCategorize(t *testing.T) {
	for want, messages := range map[failure.Category][]string{
		failure.UndefinedSymbol: {
			"E   NameError: name 'total' is not defined", "TypeError: cart.total is not a function",
			"./cart.go:3:9: undefined: total", "Error: Call to undefined function total()",
		},
		failure.MissingKey: {
			">   assert price(row) == 1\nE   KeyError: 'price'", `Undefined array key "price"`, "panic: runtime error: index out of range [2]",
		},
		failure.Import: {
			"ModuleNotFoundError: No module named 'cart'", "Error: Cannot find module './cart'", `./a.go:3:8: "os" imported and not used`,
			"SyntaxError: The requested module './a.js' does not provide an export named 'b'",
		},
		failure.Type: {
			"TypeError: Cannot read properties of undefined (reading 'length')", `./a.go:4:9: cannot use "a" (untyped string constant) as int value`,
			"AttributeError: 'NoneType' object has no attribute 'total'", "Error: Call to a member function total() on null",
		},
		failure.Syntax: {"SyntaxError: invalid syntax", "IndentationError: unexpected indent", "PHP Parse error:  syntax error", "./a.go:3:1: expected declaration"},
		failure.Assertion: {
			"E   assert 1 == 2", "Failed asserting that 2 is identical to 1.", "    a_test.go:9: total is 1",
			// A test's own source and values may speak of other kinds.
			"    with pytest.raises(KeyError):\n>       price({})\nE   Failed: DID NOT RAISE <class 'KeyError'>",
			"AssertionError [ERR_ASSERTION]: Missing expected exception (TypeError).",
			"    except ConnectionRefusedError:\n>       assert retries == 3\nE       assert 2 == 3",
		},
		failure.Timeout:     {"panic: test timed out after 10m0s", "The tests did not finish within 1s"},
		failure.Environment: {"Error: connect ECONNREFUSED", "sh: 1: pytest: not found", "    a_test.go:9: dial tcp: lookup db: no such host", "E   assert None\nE    +  where None = Error('could not connect')"},
		failure.Unknown:     {"", "exit status 2"},
	} {
		for _, message := range messages {
			assert.Equal(t, want, failure.Categorize(message), message)
		}
	}
}

func TestMissingNames(t *testing.T) {
	for _, message := range []string{
		"ImportError: cannot import name 'plus' from 'calc'", "No module named 'shop.plus'", "module 'calc' has no attribute 'plus'",
		"add() got an unexpected keyword argument 'plus'", "TypeError: calc.plus is not a function", "Cannot find module '../lib/plus.js'",
		"undefined: calc.plus", "c.plus undefined (type Calc has no field or method plus)", `Call to undefined method Shop\Calc::plus()`,
		`Class "Shop\plus" not found`,
	} {
		assert.Equal(t, []string{"plus"}, failure.MissingNames(message), message)
	}
	assert.Empty(t, failure.MissingNames("assert plus(1, 2) == 4"))
}

package document

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

func TestCompareKey(t *testing.T) {
	const current = `{"db":{"jdbcUrl":"a","password":"b"},"hosts":[1,2]}`
	for _, test := range []struct {
		earlier, key       string
		isPresent, isEqual bool
	}{
		{`{"db":{"jdbcUrl":"x","password":"b"}}`, "db.password", true, true},
		{`{"db":{"jdbcUrl":"x","password":"b"}}`, "DB_JDBC_URL", true, false},
		{`{"db":{"jdbcUrl":"x","password":"b"}}`, "db", true, false},
		{`{"db.password":"b","db":{"jdbc-url":"a"}}`, "db", true, true},
		{`{"hosts":[1,3]}`, "hosts[1]", true, false},
		{`{"removed":1}`, "removed", true, false},
		{``, "db.password", true, false},
		{current, "db.pass", false, true},
	} {
		isPresent, isEqual := CompareKey(
			payload.Payload{JSON: sensitive.New([]byte(test.earlier))},
			payload.Payload{JSON: sensitive.New([]byte(current))},
			test.key,
		)
		if isPresent != test.isPresent || isEqual != test.isEqual {
			t.Errorf("%+v: got isPresent %t, isEqual %t", test, isPresent, isEqual)
		}
	}
}

package tenantname_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

func TestCountMentions(t *testing.T) {
	matcher := tenantname.Matcher{
		Name:  "shop-1",
		Fleet: tenantname.NewSet([]string{"shop-1", "shop-10", "shop-1-eu", "b"}),
	}
	for text, expected := range map[string]tenantname.Mentions{
		"":                          {},
		"shop-1":                    {Own: 1},
		"jdbc://SHOP_1.db/shop.1?":  {Own: 2},
		"shop-10 shop-1-eu":         {Other: 2},
		"shop-1-europe":             {Own: 1},
		"workshop-1 shop-11 shop- ": {},
		"é/b//db":                   {Other: 1},
	} {
		if actual := matcher.CountMentions(text); actual != expected {
			t.Errorf("%q: got %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestGeneralizeReplacesOnlyWholeNames(t *testing.T) {
	t.Parallel()
	for text, expected := range map[string]string{
		"aws-sm://a":       "aws-sm://{tenant}",
		"aws-sm://rds-a/a": "aws-sm://rds-{tenant}/{tenant}",
		"aws-sm://ab":      "aws-sm://ab",
		"":                 "",
	} {
		if actual := tenantname.Generalize(text, "a"); actual != expected {
			t.Errorf("%q: got %q, expected %q", text, actual, expected)
		}
	}
}

package actions

import (
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"
)

// A new field of Request that did not cross would silently make an action from afar do something else.
func TestEachFieldOfARequestCrossesMachinesUnlessItMustNot(t *testing.T) {
	stays := []string{"Origin", "Evidence", "Reason", "Handoff", "Dir", "PinToRun"}
	random := rand.New(rand.NewSource(1))
	for field := range reflect.TypeFor[Request]().Fields() {
		if !field.IsExported() || field.Type.Kind() == reflect.Func {
			continue
		}
		var sent Request
		for value := reflect.ValueOf(&sent).Elem().FieldByIndex(field.Index); value.IsZero(); {
			filled, _ := quick.Value(field.Type, random)
			value.Set(filled)
		}
		want := sent
		if slices.Contains(stays, field.Name) {
			want = Request{}
		}
		if got := forwardedOf(sent).request(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s arrives as %+v", field.Name, got)
		}
	}
}

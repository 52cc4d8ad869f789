package state

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"slices"
)

// The compact encoding fits 20 revisions of 2,000 distinct values into one Secret, which their hashes alone would
// exceed. It is the plain JSON, compressed, with two differences: a hash that the latest revision does not have is
// abbreviated, and an app's name is replaced by its index once it has occurred.

const (
	abbreviatedHashLength = 20
	maxDecompressedBytes  = 64 << 20
)

func encodeCompact(s State) ([]byte, error) {
	s.Revisions = abbreviateHashes(s.Revisions)
	indexes := map[string]int64{}
	marshalApps := json.MarshalToFunc(func(encoder *jsontext.Encoder, apps AppList) error {
		err := encoder.WriteToken(jsontext.BeginArray)
		for _, app := range apps {
			token := jsontext.String(app)
			if index, hasOccurred := indexes[app]; hasOccurred {
				token = jsontext.Int(index)
			} else {
				indexes[app] = int64(len(indexes))
			}
			err = cmp.Or(err, encoder.WriteToken(token))
		}
		return cmp.Or(err, encoder.WriteToken(jsontext.EndArray))
	})
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	err := json.MarshalWrite(writer, s, json.Deterministic(true), json.WithMarshalers(marshalApps))
	err = cmp.Or(err, writer.Close())
	return compressed.Bytes(), err
}

func decodeCompact(data []byte) (State, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return State{}, err
	}
	var names []string
	unmarshalApps := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, apps *AppList) error {
		var elements []any
		err := json.UnmarshalDecode(decoder, &elements)
		for _, element := range elements {
			name, isName := element.(string)
			index, isIndex := element.(float64)
			switch {
			case isName:
				names = append(names, name)
			case isIndex && index >= 0 && index < float64(len(names)):
				name = names[int(index)]
			default:
				return errors.New("an app is neither a name nor a known index")
			}
			*apps = append(*apps, name)
		}
		return err
	})
	var s State
	err = json.UnmarshalRead(io.LimitReader(reader, maxDecompressedBytes), &s, json.WithUnmarshalers(unmarshalApps))
	return s, err
}

func abbreviateHashes(revisions Revisions) Revisions {
	fullHashes := map[string]string{}
	abbreviate := func(hash string) string { return hash[:min(len(hash), abbreviatedHashLength)] }
	for _, injection := range revisions.GetLatest().Apps {
		fullHashes[abbreviate(injection.Hash)] = injection.Hash
	}
	revisions = slices.Clone(revisions)
	for index, revision := range revisions {
		revisions[index].Apps = make(Injections, len(revision.Apps))
		for app, injection := range revision.Apps {
			injection.Hash = cmp.Or(fullHashes[abbreviate(injection.Hash)], abbreviate(injection.Hash))
			revisions[index].Apps[app] = injection
		}
	}
	return revisions
}

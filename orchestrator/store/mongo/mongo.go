// Package mongo keeps the store in MongoDB. Every write is to one document, so a standalone server will do.
package mongo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
)

const (
	defaultDatabase  = "fixpoint"
	selectionTimeout = 5 * time.Second
	operationTimeout = 15 * time.Second
)

// Store is a store.Store in MongoDB.
type Store struct {
	client                                        *mongo.Client
	incidents, events, reports, triggers, ledgers *mongo.Collection
}

// Open connects to the database that the URL names, or else to "fixpoint", and prepares it.
func Open(ctx context.Context, url string) (*Store, error) {
	// The driver's complaints about a URL can quote its password.
	invalid := errors.New("not a usable URL: write it as mongodb://[user:password@]host:port[/database], with the password percent-encoded")
	parsed, err := connstring.ParseAndValidate(url)
	if err != nil {
		return nil, invalid
	}
	// The URL may change the timeouts, but not the guarantees that come after it.
	client, err := mongo.Connect(options.Client().
		SetServerSelectionTimeout(selectionTimeout).
		SetTimeout(operationTimeout).
		ApplyURI(url).
		SetWriteConcern(&writeconcern.WriteConcern{W: writeconcern.WCMajority, Journal: new(true)}).
		SetReadConcern(readconcern.Majority()).
		SetReadPreference(readpref.Primary()).
		SetBSONOptions(&options.BSONOptions{UseJSONStructTags: true}))
	if err != nil {
		return nil, invalid
	}
	db := client.Database(cmp.Or(parsed.Database, defaultDatabase))
	s := &Store{
		client:    client,
		incidents: db.Collection("incidents"),
		events:    db.Collection("events"),
		reports:   db.Collection("reports"),
		triggers:  db.Collection("triggers"),
		ledgers:   db.Collection("ledgers"),
	}
	found, err := s.migrate(ctx, db)
	if err != nil {
		err = fmt.Errorf("cannot use MongoDB at %s (%s): start it, or correct the address and password",
			strings.Join(parsed.Hosts, ","), brief(err))
	} else {
		err = store.CheckSchema(found)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// brief drops the dump of the topology that follows a failure to find a server.
func brief(err error) string {
	text, _, _ := strings.Cut(err.Error(), ", current topology")
	return strings.Join(strings.Fields(text), " ")
}

// migrate returns the schema version that it found, and makes the indexes unless that is a later one.
func (s *Store) migrate(ctx context.Context, db *mongo.Database) (int, error) {
	var schema struct{ Version int }
	err := db.Collection("meta").FindOneAndUpdate(ctx, bson.M{"_id": "schema"},
		bson.M{"$setOnInsert": bson.M{"version": store.SchemaVersion}},
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(&schema)
	if err != nil || schema.Version > store.SchemaVersion {
		return schema.Version, err
	}
	unique := func() *options.IndexOptionsBuilder { return options.Index().SetUnique(true) }
	for collection, indexes := range map[*mongo.Collection][]mongo.IndexModel{
		s.incidents: {
			{Keys: ascending("key", "ordinal"), Options: unique()},
			{Keys: ascending("active_key"), Options: unique().SetSparse(true)},
			{Keys: ascending("status", "_id")},
			{Keys: ascending("deadline"), Options: options.Index().SetSparse(true)},
			{Keys: ascending("comment_at"), Options: options.Index().SetSparse(true)},
		},
		s.events:   {{Keys: ascending("incident", "seq"), Options: unique()}},
		s.triggers: {{Keys: ascending("check_at")}},
	} {
		if _, err := collection.Indexes().CreateMany(ctx, indexes); err != nil {
			return 0, err
		}
	}
	return schema.Version, nil
}

func ascending(fields ...string) bson.D {
	var keys bson.D
	for _, field := range fields {
		keys = append(keys, bson.E{Key: field, Value: 1})
	}
	return keys
}

// Ping reports whether the primary answers.
func (s *Store) Ping(ctx context.Context) error { return s.client.Ping(ctx, nil) }

// Close disconnects.
func (s *Store) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), selectionTimeout)
	defer cancel()
	return s.client.Disconnect(ctx)
}

func one[T any](ctx context.Context, from *mongo.Collection, filter bson.M, how *options.FindOneOptionsBuilder) (T, error) {
	var document T
	err := from.FindOne(ctx, filter, how).Decode(&document)
	if errors.Is(err, mongo.ErrNoDocuments) {
		err = store.ErrNotFound
	}
	return document, err
}

// many finds documents of type D and returns what pick takes from each.
func many[D, T any](ctx context.Context, from *mongo.Collection, filter bson.M, how *options.FindOptionsBuilder, pick func(D) T) ([]T, error) {
	cursor, err := from.Find(ctx, filter, how)
	if err != nil {
		return nil, err
	}
	var documents []D
	if err := cursor.All(ctx, &documents); err != nil {
		return nil, err
	}
	values := make([]T, len(documents))
	for i, document := range documents {
		values[i] = pick(document)
	}
	return values, nil
}

// addOnce inserts each document that does not clash with a stored one.
func addOnce(ctx context.Context, to *mongo.Collection, documents ...any) error {
	_, err := to.InsertMany(ctx, documents, options.InsertMany().SetOrdered(false))
	failure, ok := errors.AsType[mongo.BulkWriteException](err)
	if !ok || failure.WriteConcernError != nil {
		return err
	}
	for _, refusal := range failure.WriteErrors {
		if !mongo.IsDuplicateKeyError(refusal.WriteError) {
			return err
		}
	}
	return nil
}

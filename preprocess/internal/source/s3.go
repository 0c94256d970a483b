package source

import (
	"context"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pgchute/pgchute/preprocess/internal/fault"
)

// s3Store is the kind of source for s3://bucket/key. A key is taken as it is written, with no escapes.
type s3Store struct{}

// mostPages bounds a listing whose pages hold few keys or none. A full one holds 1,000.
const mostPages = mostEntries / 100

// cutKey divides a path after the slash that follows its bucket.
func cutKey(path string) (root, bucket, key string) {
	scheme, rest, _ := cutScheme(path)
	bucket, key, _ = strings.Cut(rest, "/")
	return scheme + "://" + bucket + "/", bucket, key
}

func (s s3Store) list(arg string) ([]*File, error) {
	files, err := s.find(arg)
	return files, fault.InFile(Redact(arg), err)
}

func (s s3Store) find(arg string) ([]*File, error) {
	root, bucket, pattern := cutKey(arg)
	switch {
	case Redact(arg) != arg:
		return nil, fault.New(fault.BadOption, "an s3:// URL can hold no password or query").
			WithHint("Put keys and endpoint in the AWS configuration of the process that reads. " +
				"For a wildcard before a name and =, write * in place of ?.")
	case bucket == "" || isPattern(bucket):
		return nil, fault.New(fault.BadOption, "the URL must name one bucket, as in s3://bucket/folder/*.csv")
	}
	chosen := newSelector(pattern)
	prefix := chosen.folder
	if isPattern(pattern) {
		prefix = pattern[:strings.IndexAny(pattern, `*?[\`)]
	} else if pattern != prefix {
		// To read one object takes no right to list.
		f := &File{Path: arg}
		if err := f.Identify(); err == nil || !isNothing(err) {
			return []*File{f}, err
		}
	}
	input := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}
	if below := strings.TrimPrefix(pattern, prefix); !isPattern(pattern) ||
		!strings.Contains(below, "/") && !strings.Contains(below, anyFolders) {
		input.Delimiter = new("/")
	}
	if err := s.offerKeys(root, input, chosen); err != nil {
		return nil, err
	}
	files, e := chosen.selected(root, "object")
	if e != nil {
		return nil, e
	}
	return files, nil
}

// offerKeys goes through the pages of a listing.
func (s s3Store) offerKeys(root string, input *s3.ListObjectsV2Input, chosen *selector) error {
	seen := map[string]bool{}
	for pages, keys := 1, 0; ; pages++ {
		page, err := listPage(input)
		if err != nil {
			return err
		}
		for _, folder := range page.CommonPrefixes {
			below, isBelow := strings.CutPrefix(aws.ToString(folder.Prefix), chosen.folder)
			chosen.hasSubfolders = chosen.hasSubfolders || isBelow && strings.IndexAny(below, markers) != 0
		}
		for _, o := range page.Contents {
			err := chosen.offer(aws.ToString(o.Key), func() (*File, error) {
				if seen[*o.Key] {
					return nil, badListing()
				}
				seen[*o.Key] = true
				return s.fileOf(root, o), nil
			})
			if err != nil {
				return err
			}
		}
		keys += len(page.Contents) + len(page.CommonPrefixes)
		next := aws.ToString(page.NextContinuationToken)
		switch {
		case !aws.ToBool(page.IsTruncated):
			return nil
		case next == "" || next == aws.ToString(input.ContinuationToken):
			return badListing()
		case keys >= mostEntries || pages == mostPages:
			const message = "the listing has more than %d keys, or more than %d pages"
			return fault.New(fault.LimitExceeded, message, mostEntries, mostPages).
				WithHint("Spell out more of the key before the first wildcard.")
		}
		input.ContinuationToken = &next
	}
}

func badListing() *fault.Error {
	return fault.New(fault.IOError, "the server's listing repeats itself, or does not say how it goes on")
}

func listPage(input *s3.ListObjectsV2Input) (page *s3.ListObjectsV2Output, err error) {
	err = retry(context.Background(), func() error {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return callS3(ctx, *input.Bucket, func(client *s3.Client, inRegion func(*s3.Options)) error {
			page, err = client.ListObjectsV2(ctx, input, inRegion)
			return err
		})
	})
	// Every listing says whether it is complete. Any other document would pass for an empty one.
	if err == nil && page.IsTruncated == nil {
		return nil, badListing()
	}
	return page, err
}

// fileOf takes the fingerprint from the listing, if that has one.
func (s s3Store) fileOf(root string, o types.Object) *File {
	f := &File{Path: root + *o.Key}
	if etag := strings.Trim(aws.ToString(o.ETag), `"`); etag != "" && o.Size != nil && *o.Size >= 0 {
		f.Size, f.object = *o.Size, &object{Version: etag, Sum: s.sumOf(f, etag)}
		if o.LastModified != nil {
			f.ModTime = o.LastModified.UnixNano()
		}
	}
	return f
}

// checkFolder looks only for the bucket, since a folder is there only while it holds something.
func (s3Store) checkFolder(arg string) error {
	_, bucket, key := cutKey(arg)
	prefix := key[:indexOrEnd(key, `*?[\`)]
	_, err := listPage(&s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix, MaxKeys: new(int32(1))})
	return fault.InFile(arg, err)
}

func (s s3Store) identify(f *File) error { return identifyRemote(s, f) }

func (s3Store) open(f *File) (store, error) { return openRemote(f) }

func (s3Store) get(ctx context.Context, f *File, byteRange string) (response *http.Response, err error) {
	_, bucket, key := cutKey(f.Path)
	input := &s3.GetObjectInput{Bucket: &bucket, Key: &key}
	if byteRange != "" {
		input.Range = &byteRange
	}
	err = callS3(ctx, bucket, func(client *s3.Client, inRegion func(*s3.Options)) error {
		output, err := client.GetObject(ctx, input, inRegion)
		if err == nil {
			response = awsmiddleware.GetRawResponse(output.ResultMetadata).(*smithyhttp.Response).Response
			response.Body = output.Body
		}
		return err
	})
	return response, err
}

// sumOf leaves the path out if the ETag is a digest, so that an object is known under a new name, as a file is.
func (s3Store) sumOf(f *File, etag string) int64 {
	const md5Digits = 32
	digest, _, _ := strings.Cut(etag, "-") // the number of parts may follow
	if len(digest) == md5Digits && strings.Trim(digest, "0123456789abcdef") == "" && strings.Trim(digest, "0") != "" {
		return versionSum("", etag)
	}
	return versionSum(f.Path, etag)
}

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/memblob"
	"gocloud.dev/blob/s3blob"
)

// writerLabel is the metadata by which a conditional write knows its own object.
const writerLabel = "stillframewrite"

type bucket struct {
	*blob.Bucket
	inMemory bool
}

func openBucket(ctx context.Context, u *url.URL) (bucket, error) {
	switch u.Scheme {
	case s3blob.Scheme, azureblob.Scheme, gcsblob.Scheme, memblob.Scheme:
	default:
		return bucket{}, fmt.Errorf("storage URLs begin with s3://, azblob://, gs:// or file://, not %s://", u.Scheme)
	}
	// The SDKs keep this context, to refresh their credentials with.
	b, err := blob.OpenBucket(context.WithoutCancel(ctx), u.String())
	if err != nil {
		name := u.Scheme + "://" + u.Host
		return bucket{}, fmt.Errorf("open the bucket %s: %s", name, strings.ReplaceAll(err.Error(), u.String(), name))
	}
	return bucket{b, u.Scheme == memblob.Scheme}, nil
}

func (b bucket) version(etag string, modified time.Time, md5 []byte) string {
	if b.inMemory { // whose listings have no ETags
		return fmt.Sprintf("%x-%x", modified.UnixNano(), md5)
	}
	return strings.Trim(etag, `"`)
}

func listedETag(o *blob.ListObject) string {
	var (
		amazon s3types.Object
		azure  container.BlobItem
		gcs    storage.ObjectAttrs
	)
	switch {
	case o.As(&amazon) && amazon.ETag != nil:
		return *amazon.ETag
	case o.As(&azure) && azure.Properties.ETag != nil:
		return string(*azure.Properties.ETag)
	case o.As(&gcs):
		return gcs.Etag
	}
	return ""
}

func (b bucket) list(ctx context.Context, prefix string, recursive bool) (objects []Object, err error) {
	c := begin(ctx, readPatience)
	defer c.end()
	options := &blob.ListOptions{Prefix: prefix, Delimiter: "/"}
	if recursive {
		options.Delimiter = ""
	}
	for listing := b.List(options); ; c.progress() {
		switch o, err := listing.Next(c.ctx); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			if err = c.explain(err); errors.Is(err, fs.ErrNotExist) {
				err = errNoBucket
			}
			return nil, err
		case o.IsDir:
			objects = append(objects, Object{Key: o.Key, IsDir: true})
		case !strings.HasSuffix(o.Key, "/"): // not the marker that some tools leave for a folder
			objects = append(objects, Object{Key: o.Key, Size: o.Size, Version: b.version(listedETag(o), o.ModTime, o.MD5)})
		}
	}
}

func (b bucket) attributes(ctx context.Context, key string) (*blob.Attributes, error) {
	c := begin(ctx, readPatience)
	defer c.end()
	attributes, err := b.Attributes(c.ctx, key)
	return attributes, c.explain(err)
}

func (b bucket) stat(ctx context.Context, key string) (Object, error) {
	a, err := b.attributes(ctx, key)
	if err != nil {
		return Object{}, err
	}
	return Object{Size: a.Size, Version: b.version(a.ETag, a.ModTime, a.MD5)}, nil
}

func (b bucket) get(ctx context.Context, key string, read func(io.Reader) error) error {
	c := begin(ctx, readPatience)
	defer c.end()
	r, err := b.NewReader(c.ctx, key, &blob.ReaderOptions{BeforeRead: quietly})
	if err != nil {
		return c.explain(err)
	}
	defer r.Close()
	if r.Size() == 0 { // which is also how SeaweedFS answers for a folder
		if _, err := b.attributes(ctx, key); err != nil {
			return err
		}
	}
	return read(transfer{c, r.Read})
}

// quietly stops the S3 SDK from printing a line for each object that comes with no checksum.
func quietly(as func(any) bool) error {
	if options := new([]func(*s3.Options)); as(&options) {
		*options = append(*options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}

func (b bucket) put(ctx context.Context, key string, exclusive bool, write func(io.Writer) error) error {
	c := begin(ctx, writePatience)
	defer c.end()
	options := &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: exclusive, BufferSize: 8 << 20, MaxConcurrency: 4}
	if exclusive {
		options.Metadata = map[string]string{writerLabel: rand.Text()}
	}
	w, err := b.NewWriter(c.ctx, key, options)
	if err != nil {
		return c.explain(err)
	}
	if err := write(transfer{c, w.Write}); err != nil {
		c.end() // so that Close abandons the object
		_ = w.Close()
		return err
	}
	if err = c.explain(w.Close()); errors.Is(err, fs.ErrNotExist) {
		return errNoBucket
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// When an answer is lost the SDK asks again, and is refused because of its own first try.
	switch a, err := b.attributes(ctx, key); {
	case err == nil && a.Metadata[writerLabel] == options.Metadata[writerLabel]:
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return fs.ErrExist
}

func (b bucket) delete(ctx context.Context, key string) error {
	c := begin(ctx, readPatience)
	defer c.end()
	return c.explain(b.Delete(c.ctx, key))
}

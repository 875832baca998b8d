package sqlcipher

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash"
)

// SQLCipher 4's defaults.
const (
	pageSize = 4096
	saltSize = 16
	macStart = pageSize - sha512.Size
	ivStart  = macStart - aes.BlockSize
)

// codec checks and decrypts pages. It is not safe for concurrent use.
type codec struct {
	block cipher.Block
	mac   hash.Hash
}

// newCodec takes a raw key and the salt that starts the file.
func newCodec(key, salt []byte) (*codec, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	macSalt := make([]byte, saltSize)
	for i := range macSalt {
		macSalt[i] = salt[i] ^ 0x3a
	}
	macKey, err := pbkdf2.Key(sha512.New, string(key), macSalt, 2, 32)
	if err != nil {
		return nil, err
	}
	return &codec{block, hmac.New(sha512.New, macKey)}, nil
}

// decrypt works in place, and only on a page that passes its check.
func (c *codec) decrypt(page *[pageSize]byte, number uint32) error {
	start := 0
	if number == 1 {
		start = saltSize
	}
	c.mac.Reset()
	c.mac.Write(page[start:macStart])
	c.mac.Write(binary.LittleEndian.AppendUint32(nil, number))
	if !hmac.Equal(c.mac.Sum(nil), page[macStart:]) {
		if number == 1 {
			return ErrWrongKey
		}
		return fmt.Errorf("page %d of the database is damaged", number)
	}
	cipher.NewCBCDecrypter(c.block, page[ivStart:macStart]).CryptBlocks(page[start:ivStart], page[start:ivStart])
	if number == 1 {
		copy(page[:], "SQLite format 3\x00")
		page[18], page[19] = 1, 1 // the log is laid over the pages already, so SQLite must not look for one
	}
	return nil
}

package history

import (
	"fmt"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
)

const stickersInPack = 30

// Enlarge adds contacts, groups of 3 to 27 members and sticker packs to an account. The first are those of the history.
func Enlarge(account *standin.Account, contacts, groups, packs int) {
	for i := range contacts {
		contact := person(i)
		contact.Name = word(uint64(i+60)) + " " + word(uint64(i+5000))
		account.People = append(account.People, contact)
	}
	for i := range groups {
		g := group(people + i)
		g.Members = []standin.Person{standin.Me}
		for n := range 2 + i*7%25 {
			g.Members = append(g.Members, person((i*5+n)%contacts))
		}
		g.Admins = g.Members[:2]
		account.Groups = append(account.Groups, g)
	}
	stickers := make([]int, stickersInPack)
	for i := range stickers {
		stickers[i] = i
	}
	for i := range packs {
		account.Packs = append(account.Packs, standin.StickerPack{ID: fmt.Sprintf("%032x", i), Title: fmt.Sprint("Pack ", i), Stickers: stickers})
	}
}

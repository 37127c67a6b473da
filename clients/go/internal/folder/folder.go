// Package folder finds and reads the note files that `notelith import` would.
package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/git-pkgs/gitignore"
)

// A Tree is what a walk found. Its paths are relative to the root, with slashes.
type Tree struct {
	Paths    []string
	Skipped  int
	Failures []Failure

	root string
	// broughtBack has the paths that no dialect's rule may skip. It is nil for a single file.
	broughtBack map[string]bool
}

// The kinds of ignore file, the weaker first.
const (
	gitRules = iota
	ownRules
)

var ignoreFiles = [...]string{gitRules: ".gitignore", ownRules: ".notelithignore"}

// A Failure is a file or folder that may hold notes and cannot be read.
type Failure struct {
	Path string
	Err  error
}

// ErrTooLarge is what Read gives for a file over its limit.
var ErrTooLarge = errors.New("the file is too large")

type walker struct {
	Tree
	ctx     context.Context
	entered map[string]bool
	// Links to folders wait, so that a folder goes by its own name if it has one here.
	links []link
}

type link struct {
	path   string
	parent *level
}

// A level is a folder that the walk has entered.
type level struct {
	parent   *level
	realPath string
	// ignores has the rules of this folder and those above it, and is nil if there are none.
	ignores *gitignore.Matcher
	// own has those of .notelithignore alone.
	own           *gitignore.Matcher
	isBroughtBack bool
	// prefix is empty for the root, and otherwise ends in a slash.
	prefix string
	rules  [len(ignoreFiles)][]byte
}

// Walk enters each real folder once, however many links lead to it. The root may be one note file.
func Walk(ctx context.Context, root string) (*Tree, error) {
	status, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !status.IsDir() {
		parent, name := filepath.Split(root)
		if !status.Mode().IsRegular() || !isNote(name) {
			return nil, errors.New("not a folder or a Markdown file")
		}
		realParent, err := resolve(cmp.Or(parent, "."))
		if err != nil {
			return nil, err
		}
		return &Tree{Paths: []string{name}, root: realParent + string(filepath.Separator)}, nil
	}
	realPath, err := resolve(root)
	if err != nil {
		return nil, err
	}
	w := &walker{Tree: Tree{root: realPath + string(filepath.Separator), broughtBack: map[string]bool{}}, ctx: ctx, entered: map[string]bool{}}
	if err := w.enter(&level{realPath: realPath}); err != nil {
		return nil, err
	}
	for i := 0; i < len(w.links); i++ {
		w.report(w.links[i].path, w.follow(w.links[i]))
	}
	slices.Sort(w.Paths)
	return &w.Tree, ctx.Err()
}

// Folder is the absolute path of the root, or of a single file's parent, with links resolved. It is
// spelled as the store has it: a byte that is not UTF-8 becomes an escape such as `\xe9`.
func (t *Tree) Folder() string {
	var text strings.Builder
	for rest := filepath.Clean(t.root); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, rest[0])
		} else {
			text.WriteRune(r)
		}
		rest = rest[size:]
	}
	return text.String()
}

// resolve follows links before it makes the path absolute, since that drops `link/..` unseen.
func resolve(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(here + string(filepath.Separator) + path)
}

func isNote(name string) bool {
	extension := filepath.Ext(name)
	// Equal lengths rule out the Kelvin sign, which folds to k.
	is := func(known string) bool { return len(extension) == len(known) && strings.EqualFold(extension, known) }
	return extension != name && (is(".md") || is(".markdown") || is(".mdx"))
}

func (t *Tree) place(path string) string { return t.root + filepath.FromSlash(path) }

func (w *walker) report(path string, err error) {
	if err != nil {
		w.Failures = append(w.Failures, Failure{path, err})
	}
}

func (w *walker) follow(l link) error {
	realPath, err := filepath.EvalSymlinks(w.place(l.path))
	if err != nil {
		return err
	}
	for above := l.parent; above != nil; above = above.parent {
		if inside, err := filepath.Rel(realPath, above.realPath); err == nil && filepath.IsLocal(inside) {
			return errors.New("a symbolic link makes a loop")
		}
	}
	return w.enter(&level{parent: l.parent, realPath: realPath, prefix: l.path + "/"})
}

func (w *walker) enter(here *level) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if w.entered[here.realPath] {
		w.Skipped++
		return nil
	}
	entries, err := os.ReadDir(w.place(here.prefix))
	if err != nil {
		return err
	}
	w.entered[here.realPath] = true
	w.readIgnores(here)
	for _, entry := range entries {
		path := here.prefix + entry.Name()
		w.report(path, w.visit(here, path, entry))
	}
	return nil
}

func (w *walker) readIgnores(l *level) {
	if above := l.parent; above != nil {
		l.ignores, l.own = above.ignores, above.own
		l.isBroughtBack = above.bringsBack(l.prefix)
	}
	for kind, name := range ignoreFiles {
		file := w.place(l.prefix + name)
		// Opening a pipe of that name would wait for ever.
		if status, err := os.Stat(file); err == nil && status.Mode().IsRegular() {
			l.rules[kind], err = os.ReadFile(file)
			w.report(l.prefix+name, err)
		}
	}
	if l.rules[gitRules] != nil || l.rules[ownRules] != nil {
		l.ignores = gitignore.New("")
		l.addRules(l.ignores, gitRules)
		l.addRules(l.ignores, ownRules)
	}
	if l.rules[ownRules] != nil {
		l.own = gitignore.New("")
		l.addRules(l.own, ownRules)
	}
}

// addRules goes from the root down, because the last rule that matches wins.
func (l *level) addRules(to *gitignore.Matcher, kind int) {
	if l != nil {
		l.parent.addRules(to, kind)
		to.AddPatterns(bytes.TrimPrefix(l.rules[kind], []byte("\uFEFF")), strings.TrimSuffix(l.prefix, "/"))
	}
}

// bringsBack says whether a `!` of ours names this entry or a folder above it. A folder's path ends
// in a slash.
func (l *level) bringsBack(path string) bool {
	return l.isBroughtBack || l.own != nil && l.own.MatchDetail(path).Negate
}

// Root is the folder that was walked, with a separator at its end. It is empty for a single file.
func (t *Tree) Root() string {
	if t.broughtBack == nil {
		return ""
	}
	return t.root
}

// Skip drops the paths in which a dialect's pattern is found, unless a .notelithignore brings them back.
func (t *Tree) Skip(patterns []*regexp.Regexp) {
	before := len(t.Paths)
	t.Paths = slices.DeleteFunc(t.Paths, func(path string) bool {
		return !t.broughtBack[path] && slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(path) })
	})
	t.Skipped += before - len(t.Paths)
}

func (l *level) leavesOut(path, name string, isFolder bool) bool {
	// macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
	hidden := name[0] == '.' && (isFolder || strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#"))
	return hidden || l.ignores != nil && l.ignores.MatchPath(path, isFolder)
}

func (w *walker) visit(here *level, path string, entry fs.DirEntry) error {
	name, kind := entry.Name(), entry.Type()
	isLink := kind&fs.ModeSymlink != 0
	var unseen error
	if isLink {
		var target fs.FileInfo
		if target, unseen = os.Stat(w.place(path)); unseen == nil {
			kind = target.Mode().Type()
		}
	}
	switch {
	case here.leavesOut(path, name, kind.IsDir()):
		w.Skipped++
	case !kind.IsDir() && !isNote(name):
		// A link that loops, or that may not be followed, could be a folder of notes.
		if unseen != nil && name[0] != '.' && !errors.Is(unseen, fs.ErrNotExist) {
			return unseen
		}
		w.Skipped++
	case !utf8.ValidString(name):
		return errors.New("the name is not valid UTF-8")
	case unseen != nil:
		return unseen
	case kind.IsDir() && isLink:
		w.links = append(w.links, link{path, here})
	case kind.IsDir():
		return w.enter(&level{parent: here, realPath: filepath.Join(here.realPath, name), prefix: path + "/"})
	case kind.IsRegular():
		w.Paths = append(w.Paths, path)
		if here.bringsBack(path) {
			w.broughtBack[path] = true
		}
	default:
		return errors.New("not a regular file")
	}
	return nil
}

// Read returns a file's bytes, in the buffer if they fit, and when they were written.
func (t *Tree) Read(path string, buffer []byte, limit int) ([]byte, time.Time, error) {
	// O_NONBLOCK changes nothing for a regular file, and saves the four system calls with which
	// package os would set and clear it.
	file, err := os.OpenFile(t.place(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	status, err := file.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	if status.Size() > int64(limit) {
		return nil, time.Time{}, ErrTooLarge
	}
	data := slices.Grow(buffer[:0], int(status.Size())+1)
	for len(data) <= limit {
		n, err := file.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		// A read that stops short at the expected size has found the end, without another call.
		if err == io.EOF || err == nil && int64(len(data)) == status.Size() && len(data) < cap(data) {
			return data, status.ModTime(), nil
		}
		if err != nil {
			return nil, time.Time{}, err
		}
		data = slices.Grow(data, 1)
	}
	return nil, time.Time{}, ErrTooLarge
}

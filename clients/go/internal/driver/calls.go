package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"notelith.dev/notelith"
)

type rpc struct {
	protoreflect.MethodDescriptor
	path string
}

func findRPC(name string) rpc {
	fullName := protoreflect.FullName("notelith.v1." + strings.ReplaceAll(name, "/", "."))
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(fullName)
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	return rpc{found.(protoreflect.MethodDescriptor), "/notelith.v1." + name}
}

func newMessage(descriptor protoreflect.MessageDescriptor) proto.Message {
	found, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	must(err)
	return found.New().Interface()
}

func call(ctx context.Context, client *notelith.Client, c command) (any, error) {
	method := findRPC(c.Method)
	if !method.IsStreamingClient() && !method.IsStreamingServer() {
		reply := newMessage(method.Output())
		err := client.Conn().Invoke(ctx, method.path, decode(c.Request, newMessage(method.Input())), reply)
		return encodeAll([]proto.Message{reply})[0], err
	}
	replies, err := exchange(ctx, client, method, c)
	if err != nil {
		return nil, err
	}
	if !method.IsStreamingServer() {
		return replies[0], nil
	}
	return replies, nil
}

func exchange(ctx context.Context, client *notelith.Client, method rpc, c command) ([]json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	shape := &grpc.StreamDesc{ClientStreams: method.IsStreamingClient(), ServerStreams: method.IsStreamingServer()}
	stream, err := client.Conn().NewStream(ctx, shape, method.path)
	if err != nil {
		return nil, err
	}
	if shape.ClientStreams {
		// A send that fails ends the stream, and RecvMsg says why.
		go func() {
			for _, request := range c.Requests {
				if stream.SendMsg(decode(request, newMessage(method.Input()))) != nil {
					return
				}
			}
			stream.CloseSend()
		}()
	} else if err := stream.SendMsg(decode(c.Request, newMessage(method.Input()))); err != nil {
		return nil, err
	}
	var replies []proto.Message
	for {
		reply := newMessage(method.Output())
		if err := stream.RecvMsg(reply); err == io.EOF {
			return encodeAll(replies), nil
		} else if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
}

type pageRequest interface {
	proto.Message
	GetPageToken() string
}

type page interface {
	proto.Message
	GetNextPageToken() string
}

func pages(ctx context.Context, client *notelith.Client, c command) (any, error) {
	method := findRPC(c.Method)
	fetch := func(ctx context.Context, request pageRequest, options ...grpc.CallOption) (page, error) {
		reply := newMessage(method.Output()).(page)
		return reply, client.Conn().Invoke(ctx, method.path, request, reply, options...)
	}
	var replies []page
	for reply, err := range notelith.Pages(ctx, fetch, decode(c.Request, newMessage(method.Input()).(pageRequest))) {
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return encodeAll(replies), nil
}

// peer CASE COUNT: the cases of talk.c on Go's channels. It prints nanoseconds a message.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"
	"time"
)

func require(condition bool, what string) {
	if !condition {
		log.Fatal("expected ", what)
	}
}

func each(started time.Time, count int64) float64 {
	return float64(time.Since(started)) / float64(count)
}

func successor(in <-chan int64, out chan<- int64) {
	for {
		out <- <-in + 1
	}
}

func ring(size, count int64) float64 {
	first := make(chan int64)
	last := first
	for i := int64(1); i < size; i++ {
		next := make(chan int64)
		go successor(last, next)
		last = next
	}
	laps := count/size + 1
	first <- 0
	token := <-last
	started := time.Now()
	for lap := int64(0); lap < laps; lap++ {
		first <- token
		token = <-last
	}
	require(token == (laps+1)*(size-1), "every goroutine to add one on every lap")
	return each(started, laps*size)
}

func commsTime(count int64) float64 {
	a, b, c, numbers := make(chan int64), make(chan int64), make(chan int64), make(chan int64)
	go func() {
		for value := int64(0); ; value = <-c {
			a <- value
		}
	}()
	go func() {
		for {
			value := <-a
			numbers <- value
			b <- value
		}
	}()
	go successor(b, c)
	started := time.Now()
	for expected := int64(0); expected < count/4; expected++ {
		require(<-numbers == expected, "the numbers in order")
	}
	return each(started, count/4*4)
}

func altOver4(count int64) float64 {
	var sources [4]chan int64
	var next [4]int64
	for i := range sources {
		sources[i] = make(chan int64)
		go func(out chan<- int64) {
			for value := int64(0); ; value++ {
				out <- value
			}
		}(sources[i])
	}
	started := time.Now()
	for received := int64(0); received < count; received++ {
		var value, chosen int64
		select {
		case value = <-sources[0]:
			chosen = 0
		case value = <-sources[1]:
			chosen = 1
		case value = <-sources[2]:
			chosen = 2
		case value = <-sources[3]:
			chosen = 3
		}
		require(value == next[chosen], "each source's numbers in order")
		next[chosen]++
	}
	return each(started, count)
}

func bufferedStream(count int64) float64 {
	numbers := make(chan int64, 64)
	go func() {
		for value := int64(0); ; value++ {
			numbers <- value
		}
	}()
	started := time.Now()
	for expected := int64(0); expected < count; expected++ {
		require(<-numbers == expected, "the numbers in order")
	}
	return each(started, count)
}

func spawnAndJoin(count int64) float64 {
	var group sync.WaitGroup
	var total int64
	addOne := func() {
		total++
		group.Done()
	}
	started := time.Now()
	for i := int64(0); i < count; i++ {
		group.Add(1)
		go addOne()
		group.Wait()
	}
	require(total == count, "every goroutine to run")
	return each(started, count)
}

func main() {
	cases := map[string]func(int64) float64{
		"ping-pong":   func(count int64) float64 { return ring(2, count) },
		"commstime":   commsTime,
		"ring-1000":   func(count int64) float64 { return ring(1000, count) },
		"ring-100000": func(count int64) float64 { return ring(100000, count) },
		"alt-4":       altOver4,
		"buffered-64": bufferedStream,
		"spawn-join":  spawnAndJoin,
	}
	require(len(os.Args) == 3 && cases[os.Args[1]] != nil, "CASE COUNT")
	count, failure := strconv.ParseInt(os.Args[2], 10, 64)
	require(failure == nil, "a count")
	fmt.Printf("%.4g\n", cases[os.Args[1]](count))
}

{-# OPTIONS --guardedness #-}

-- Blinks the Pico's LED for ever. Agda checks that the stream is productive.
module Blink where

open import Foreign

led : Nat
led = 25

not : Bool → Bool
not true = false
not false = true

blink wait : Bool → Stream ⊤
step (blink lit) = call (gpioWrite led lit) λ _ → wait lit
step (wait lit) = call (sleepMs 250) λ _ → blink (not lit)

start : Stream ⊤
step start = call (gpioOutput led true) λ _ → blink true

main : Program
main = run start

{-# OPTIONS --guardedness #-}

-- Strings, and naturals that never wrap.
module Hello where

open import Foreign

infixr 5 _++_

_++_ : String → String → String
_++_ = primStringAppend

_^_ : Nat → Nat → Nat
a ^ zero = 1
a ^ suc n = a * (a ^ n)

greet : String → String
greet name = "Hello, " ++ name ++ "!"

main : Program
main = run do
  perform (putLine (greet "wörld"))
  perform (putLine ("2^200 = " ++ primShowNat (2 ^ 200)))
